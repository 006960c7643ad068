target_sources(core_tests PRIVATE
  client_test.cpp
  history_test.cpp
  inputs_test.cpp
  long_runs_test.cpp
  models.cpp
  shortcuts_test.cpp
  stepping_test.cpp
)

graphloupe_add_folders()
