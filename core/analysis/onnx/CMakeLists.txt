target_sources(graphloupe_core PRIVATE
  declarations.cpp
  folding.cpp
  library_inference.cpp
  node_inference.cpp
  node_view.cpp
  onnx_checks.cpp
  registry.cpp
  shape_rules.cpp
  type_merging.cpp
)
