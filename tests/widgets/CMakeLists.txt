target_sources(window_tests PRIVATE
  seen.cpp
)
graphloupe_add_folders()
