target_sources(graphloupe_passes PRIVATE
  convert_precision.cpp
  converted_weights.cpp
  hazards.cpp
  ports.cpp
  regions.cpp
  sample_runs.cpp
  switching.cpp
)
