target_sources(graphloupe_core PRIVATE
  text_file.cpp
)

graphloupe_add_folders()
