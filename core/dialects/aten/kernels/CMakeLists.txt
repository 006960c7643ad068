add_library(graphloupe_torch MODULE
  archive.cpp
  archive_reader.cpp
  archive_writer.cpp
  autocast.cpp
  control_flow.cpp
  conversion.cpp
  fx_operations.cpp
  higher_order.cpp
  hooks.cpp
  list_snapshots.cpp
  live_value.cpp
  method_builder.cpp
  mlir_operations.cpp
  module.cpp
  module_state.cpp
  node_builder.cpp
  onnx_nodes.cpp
  overloads.cpp
  primitives.cpp
  provider.cpp
  registry.cpp
  shared_weights.cpp
  step.cpp
  tensor_layout.cpp
  vmap.cpp
  weight_notes.cpp
  writes.cpp
)
graphloupe_product_target(graphloupe_torch)
target_link_libraries(graphloupe_torch PRIVATE graphloupe_core libtorch)
file(STRINGS libtorch.h libtorch_headers REGEX "^#include ")
list(TRANSFORM libtorch_headers REPLACE "^#include " "")
target_precompile_headers(graphloupe_torch PRIVATE ${GRAPHLOUPE_STANDARD_HEADERS} ${libtorch_headers})
# The time goes into libtorch's kernels; optimising the code that calls them further would only slow the build.
target_compile_options(graphloupe_torch PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O1>)
