add_library(graphloupe_mindir STATIC mindir.proto)
protobuf_generate(TARGET graphloupe_mindir IMPORT_DIRS ${PROJECT_SOURCE_DIR} PROTOC_OUT_DIR ${PROJECT_BINARY_DIR}/generated)
target_include_directories(graphloupe_mindir PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(graphloupe_mindir PUBLIC protobuf::libprotobuf)
target_link_libraries(graphloupe_core PRIVATE graphloupe_mindir)
add_dependencies(graphloupe_formats graphloupe_mindir)
set_source_files_properties(checkpoint.cpp mindir_reader.cpp mindir_values.cpp mindir_writer.cpp
  TARGET_DIRECTORY graphloupe_formats PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)

target_sources(graphloupe_formats PRIVATE
  checkpoint.cpp
  conventions.cpp
  formats.cpp
  losses.cpp
  mindir_reader.cpp
  mindir_values.cpp
  mindir_writer.cpp
  text_dumps.cpp
  text_literals.cpp
  text_names.cpp
  text_reader.cpp
  text_statement.cpp
  text_tokens.cpp
  text_types.cpp
  text_writer.cpp
)
