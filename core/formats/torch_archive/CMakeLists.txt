target_sources(graphloupe_core PRIVATE
  archive_model.cpp
  torch_archive.cpp
)
