target_sources(core_tests PRIVATE
  torchscript_text_test.cpp
)
