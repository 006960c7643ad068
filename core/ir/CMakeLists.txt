target_sources(graphloupe_ir PRIVATE
  datum.cpp
  dtype.cpp
  elements.cpp
  format.cpp
  gaps.cpp
  lookup.cpp
  model.cpp
  narrow_float.cpp
  tensor.cpp
  text.cpp
  traversal.cpp
  type.cpp
  wire.cpp
)
