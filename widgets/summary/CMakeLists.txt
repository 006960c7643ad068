target_sources(graphloupe_widgets PRIVATE
  summary_panel.cpp
)
