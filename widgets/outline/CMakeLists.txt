target_sources(graphloupe_widgets PRIVATE
  outline.cpp
  outline_model.cpp
)
