target_sources(graphloupe_ir PRIVATE
  datum.cpp
  dtype.cpp
  elements.cpp
  format.cpp
  gaps.cpp
  lookup.cpp
  model.cpp
  narrow_float.cpp
  operator_schema.cpp
  slice_reader.cpp
  tensor.cpp
  tensor_slice.cpp
  traversal.cpp
  type.cpp
  wire.cpp
)
