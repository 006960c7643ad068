target_sources(graphloupe_core PRIVATE
  literal.cpp
  text_file.cpp
)

graphloupe_add_folders()
