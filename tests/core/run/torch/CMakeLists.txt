target_sources(core_tests PRIVATE
  debugging_test.cpp
  schemas_test.cpp
)
