target_sources(graphloupe_runtime PRIVATE
  axis_slices.cpp
  conversions.cpp
  deform_conv.cpp
  elementwise.cpp
  fourier.cpp
  grid_sample.cpp
  layout.cpp
  operands.cpp
  positions.cpp
  recurrent.cpp
  reductions.cpp
  resize.cpp
  scatter.cpp
  table.cpp
  windows.cpp
)
