target_sources(graphloupe_core PRIVATE
  dumps.cpp
  literals.cpp
  onnx_nodes.cpp
  reader.cpp
  types.cpp
  writer.cpp
)
