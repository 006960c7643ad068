target_sources(graphloupe_runtime PRIVATE
  conversion_kernels.cpp
  deform_conv.cpp
  function_body.cpp
  other_opset.cpp
  own_kernels.cpp
  rewritten.cpp
  routes.cpp
  widened.cpp
)
