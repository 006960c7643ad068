target_sources(graphloupe_core PRIVATE
  onnx_checks.cpp
  registry.cpp
)
