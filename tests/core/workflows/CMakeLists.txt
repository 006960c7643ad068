target_sources(core_tests PRIVATE
  pass_verification_test.cpp
  verification_test.cpp
)
