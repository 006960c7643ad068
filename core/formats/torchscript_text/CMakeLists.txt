target_sources(graphloupe_formats PRIVATE
  dumps.cpp
  literals.cpp
  onnx_nodes.cpp
  reader.cpp
  types.cpp
  writer.cpp
)
