target_sources(graphloupe_analysis PRIVATE
  check.cpp
  cost.cpp
  dependents.cpp
  effects.cpp
  graph_titles.cpp
  number_rules.cpp
  schema.cpp
  search.cpp
  shapes.cpp
  statistics.cpp
  tensor_query.cpp
  weight_tree.cpp
)

graphloupe_add_folders()
