target_sources(graphloupe_runtime PRIVATE
  fallbacks.cpp
  function_body.cpp
  other_opset.cpp
  own_kernel.cpp
  rewritten.cpp
  routes.cpp
  widened.cpp
)
