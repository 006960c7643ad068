target_sources(core_tests PRIVATE
  statistics_test.cpp
  tensor_query_test.cpp
)
