# The kernels. Only the worker and tests link this, so no runtime is ever loaded into the window.
add_library(graphloupe_runtime STATIC
  axis_slices.cpp
  control_flow.cpp
  departures.cpp
  fallbacks.cpp
  operator_kernel.cpp
  ort_session.cpp
  ort_values.cpp
  packed_weights.cpp
  providers.cpp
  scan.cpp
  shape_shortcuts.cpp
  structure_kernels.cpp
  torch_module.cpp
  widening.cpp
)
graphloupe_product_target(graphloupe_runtime)
target_link_libraries(graphloupe_runtime
  PUBLIC graphloupe_core
  PRIVATE onnxruntime::onnxruntime ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
target_precompile_headers(graphloupe_runtime PRIVATE ${GRAPHLOUPE_STANDARD_HEADERS}
  <onnx/onnx_pb.h> <onnxruntime/core/session/onnxruntime_cxx_api.h>)

graphloupe_add_folders()
