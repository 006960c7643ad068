target_sources(graphloupe_analysis PRIVATE
  check.cpp
  cost.cpp
  effects.cpp
  number_rules.cpp
  schema.cpp
  search.cpp
  shapes.cpp
  statistics.cpp
  tensor_query.cpp
  weight_tree.cpp
)

graphloupe_add_folders()
