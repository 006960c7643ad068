target_sources(graphloupe_passes PRIVATE
  added_nodes.cpp
  dead_nodes.cpp
  fold_constants.cpp
  inline_functions.cpp
)

graphloupe_add_folders()
