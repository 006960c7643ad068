target_sources(core_tests PRIVATE
  onnx_test.cpp
)
