target_sources(graphloupe_core PRIVATE
  csv.cpp
  data_file.cpp
  external_data.cpp
  foreign_files.cpp
  limit_checks.cpp
  literal.cpp
  losses.cpp
  protobuf_blobs.cpp
  read.cpp
  save.cpp
  stored_tensors.cpp
  text_file.cpp
)

graphloupe_add_folders()
