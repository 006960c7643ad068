target_sources(graphloupe_widgets PRIVATE
  saved_source.cpp
  source_map.cpp
  source_pane.cpp
)
