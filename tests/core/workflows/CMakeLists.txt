target_sources(core_tests PRIVATE
  verification_test.cpp
)
