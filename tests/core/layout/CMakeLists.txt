target_sources(core_tests PRIVATE
  cost_test.cpp
  geometry_test.cpp
  group_tree_test.cpp
)
