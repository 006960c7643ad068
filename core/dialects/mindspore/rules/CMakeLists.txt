target_sources(graphloupe_dialects PRIVATE
  elementwise_rules.cpp
  inliner.cpp
  layer_rules.cpp
  primitives.cpp
  shape_rules.cpp
  structure_rules.cpp
  unread_arguments.cpp
  window_rules.cpp
)
