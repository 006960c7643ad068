target_sources(graphloupe_dialects PRIVATE
  higher_order_schemas.cpp
  operator_table.cpp
  running_statistics.cpp
  torch_attributes.cpp
  torch_checks.cpp
  torch_names.cpp
  torch_numbers.cpp
  torch_schemas.cpp
)

set_source_files_properties(operator_table.cpp TARGET_DIRECTORY graphloupe_dialects PROPERTIES
  INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated SKIP_UNITY_BUILD_INCLUSION ON)
add_dependencies(graphloupe_dialects torch_operator_table)
