target_sources(window_tests PRIVATE
  canvas_test.cpp
  fitting_test.cpp
  minimap_test.cpp
  navigation_test.cpp
)
