target_sources(window_tests PRIVATE
  tensor_view_test.cpp
)
