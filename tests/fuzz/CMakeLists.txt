target_sources(core_tests PRIVATE findings_test.cpp targets.cpp)

if(GRAPHLOUPE_SANITIZER STREQUAL "address")
  add_executable(fuzz main.cpp script_mutator.cpp targets.cpp)
  target_link_libraries(fuzz PRIVATE graphloupe_core)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
