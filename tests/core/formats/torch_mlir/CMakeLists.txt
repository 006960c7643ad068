target_sources(core_tests PRIVATE
  torch_mlir_test.cpp
)
