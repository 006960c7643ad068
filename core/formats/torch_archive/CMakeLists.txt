target_sources(graphloupe_formats PRIVATE
  archive_model.cpp
  format.cpp
  torch_archive.cpp
  weight_layout.cpp
)
