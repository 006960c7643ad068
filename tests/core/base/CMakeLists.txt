target_sources(core_tests PRIVATE
  confinement_test.cpp
)
