target_sources(core_tests PRIVATE
  search_test.cpp
  symbolic_test.cpp
  statistics_test.cpp
  tensor_query_test.cpp
)
