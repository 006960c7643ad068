target_sources(graphloupe_passes PRIVATE
  convert_opset.cpp
  dead_nodes.cpp
  fold_constants.cpp
  inline_functions.cpp
)

graphloupe_add_folders()
