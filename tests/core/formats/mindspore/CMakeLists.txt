target_sources(core_tests PRIVATE
  mindspore_test.cpp
)
