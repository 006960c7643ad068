target_sources(graphloupe_dialects PRIVATE
  arithmetic_rules.cpp
  attention_rules.cpp
  container_rules.cpp
  control_flow.cpp
  creation_rules.cpp
  indexing_rules.cpp
  layer_rules.cpp
  math_rules.cpp
  onnx_rules.cpp
  operators.cpp
  recurrent_rules.cpp
  reduction_rules.cpp
  resampling_rules.cpp
  rule_support.cpp
  shape_rules.cpp
  storage.cpp
  unread_arguments.cpp
  walk.cpp
  window_rules.cpp
)

graphloupe_add_folders()
