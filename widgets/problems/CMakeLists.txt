target_sources(graphloupe_widgets PRIVATE
  problems_panel.cpp
)
