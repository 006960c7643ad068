target_sources(graphloupe_compare PRIVATE
  module_edges.cpp
  name_hints.cpp
  placement.cpp
  readings.cpp
  recorded_inputs.cpp
  recording.cpp
)
