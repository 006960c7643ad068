target_sources(graphloupe_compare PRIVATE
  name_hints.cpp
  placement.cpp
  readings.cpp
  recorded_inputs.cpp
  recording.cpp
)
