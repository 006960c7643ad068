target_sources(window_tests PRIVATE
  bench.cpp
  inputs_test.cpp
  profile_test.cpp
  samples_test.cpp
  stepping_test.cpp
  values_test.cpp
)
