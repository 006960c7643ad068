target_sources(graphloupe_layout PRIVATE
  absorption.cpp
  box_maker.cpp
  dot_writer.cpp
  folds.cpp
  graphviz_placer.cpp
  group_tree.cpp
  layers.cpp
  nesting.cpp
  panel_builder.cpp
  piece.cpp
  repeats.cpp
  scene.cpp
  scene_query.cpp
  scopes.cpp
  sweep_placer.cpp
)

find_library(GRAPHVIZ_DOT_LAYOUT gvplugin_dot_layout HINTS ${Graphviz_LIBRARY_DIRS} PATH_SUFFIXES graphviz REQUIRED)
target_link_libraries(graphloupe_core PRIVATE ${GRAPHVIZ_DOT_LAYOUT})
