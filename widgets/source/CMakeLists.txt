target_sources(graphloupe_widgets PRIVATE
  source_map.cpp
  source_pane.cpp
)
