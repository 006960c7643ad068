target_sources(graphloupe_workflows PRIVATE
  case_cutter.cpp
  check_command.cpp
  failure_test.cpp
  shrink.cpp
)
