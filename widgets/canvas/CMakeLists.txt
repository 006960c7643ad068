target_sources(graphloupe_widgets PRIVATE
  box_painter.cpp
  mark_table.cpp
  picture_export.cpp
  picture_style.cpp
  scene_painter.cpp
)
