target_sources(core_tests PRIVATE
  corpus_test.cpp
  paste_test.cpp
  reading.cpp
  sweep_test.cpp
)
