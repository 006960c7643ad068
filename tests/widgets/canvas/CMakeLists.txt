target_sources(window_tests PRIVATE
  canvas_test.cpp
)
