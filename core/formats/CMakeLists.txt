target_sources(graphloupe_formats PRIVATE
  data_file.cpp
  external_data.cpp
  foreign_files.cpp
  limit_checks.cpp
  literal.cpp
  losses.cpp
  printed_literal.cpp
  protobuf_blobs.cpp
  python_expression.cpp
  python_trace.cpp
  read.cpp
  save.cpp
  size_expression.cpp
  spool.cpp
  stored_tensors.cpp
  zip_directory.cpp
  zip_writer.cpp
)

graphloupe_add_folders()
