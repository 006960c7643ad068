target_sources(graphloupe_passes PRIVATE
  convert_opset.cpp
  converter.cpp
  decompositions.cpp
  early_steps.cpp
  function_bodies.cpp
  number_steps.cpp
  sampling_steps.cpp
  shape_steps.cpp
  site.cpp
)
