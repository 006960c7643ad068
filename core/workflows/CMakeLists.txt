target_sources(graphloupe_workflows PRIVATE
  conversion.cpp
  export_trial.cpp
  input_binding.cpp
  node_case.cpp
  opened_axes.cpp
  other_sizes.cpp
  recording_binding.cpp
  sample_shapes.cpp
  samples.cpp
  save_review.cpp
  suspect_inputs.cpp
  test_case.cpp
  value_choice.cpp
  verification.cpp
  wrapper_names.cpp
)

graphloupe_add_folders()
