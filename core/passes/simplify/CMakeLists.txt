target_sources(graphloupe_passes PRIVATE
  branches.cpp
  computing.cpp
  dead_code.cpp
  editor.cpp
  equal_nodes.cpp
  equal_weights.cpp
  folds.cpp
  fusions.cpp
  joins.cpp
  layers.cpp
  no_ops.cpp
  simplify.cpp
  sizes.cpp
  sure_facts.cpp
  weight_store.cpp
)
