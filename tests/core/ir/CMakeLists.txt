target_sources(core_tests PRIVATE
  model_test.cpp
  tensor_test.cpp
)
