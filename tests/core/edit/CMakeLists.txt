target_sources(core_tests PRIVATE
  edit_test.cpp
  random_edits_test.cpp
)
