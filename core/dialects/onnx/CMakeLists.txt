target_sources(graphloupe_dialects PRIVATE
  declarations.cpp
  dialect.cpp
  fact_table.cpp
  folding.cpp
  full_check.cpp
  inference.cpp
  library_inference.cpp
  node_inference.cpp
  node_view.cpp
  number_forms.cpp
  onnx_checks.cpp
  portability.cpp
  registry.cpp
  result_types.cpp
  runtime_attention.cpp
  runtime_shapes.cpp
  schemas.cpp
  shape_rules.cpp
  symbolic.cpp
  type_merging.cpp
)

graphloupe_add_folders()
