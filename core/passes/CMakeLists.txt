target_sources(graphloupe_passes PRIVATE
  dead_nodes.cpp
  fold_constants.cpp
  inline_functions.cpp
)

graphloupe_add_folders()
