graphloupe_add_folders()
