target_sources(core_tests PRIVATE
  tensor_files_test.cpp
)
