target_sources(core_tests PRIVATE conformance_test.cpp)

if(Python3_FOUND)
  file(GLOB onnx_test_data "${Python3_SITELIB}/onnx/backend/test/data")
endif()
set_source_files_properties(conformance_test.cpp TARGET_DIRECTORY core_tests PROPERTIES
  COMPILE_DEFINITIONS ONNX_TEST_DATA="${onnx_test_data}")
