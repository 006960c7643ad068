target_sources(graphloupe_widgets PRIVATE
  search_panel.cpp
)
