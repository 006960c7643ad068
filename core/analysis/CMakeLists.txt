target_sources(graphloupe_core PRIVATE
  check.cpp
  cost.cpp
  operator_kind.cpp
  mindspore_schemas.cpp
  schema.cpp
  search.cpp
  shapes.cpp
  slice_reader.cpp
  statistics.cpp
  symbolic.cpp
  tensor_query.cpp
  tensor_slice.cpp
  torch_attributes.cpp
  torch_checks.cpp
  torch_names.cpp
  torch_numbers.cpp
  torch_schemas.cpp
)

graphloupe_add_folders()
