target_sources(graphloupe_widgets PRIVATE
  theme.cpp
)
