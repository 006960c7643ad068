target_sources(window_tests PRIVATE
  browsing_test.cpp
  bulk_editing_test.cpp
  compare_export_test.cpp
  compare_isolation_test.cpp
  compare_pairing_test.cpp
  compare_precision_test.cpp
  damaged_tensors_test.cpp
  driver.cpp
  editing_test.cpp
  everyday_test.cpp
  exported_program_test.cpp
  files_test.cpp
  main_job_test.cpp
  model_commands_test.cpp
  names_test.cpp
  pictures_test.cpp
  room_test.cpp
  safe_saving_test.cpp
  shrinking_test.cpp
  stored_files_test.cpp
  walk_test.cpp
  weight_files_test.cpp
)
# As the reference for what a saved file computes. The file alone, so that the compile flags stay as they are.
target_link_libraries(window_tests PRIVATE $<TARGET_LINKER_FILE:onnxruntime::onnxruntime>)
