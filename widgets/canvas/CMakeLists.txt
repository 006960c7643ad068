target_sources(graphloupe_widgets PRIVATE
  box_painter.cpp
  camera.cpp
  canvas.cpp
  canvas_actions.cpp
  canvas_chrome.cpp
  canvas_keys.cpp
  canvas_pointer.cpp
  canvas_state.cpp
  descriptions.cpp
  mark_table.cpp
  minimap.cpp
  picture_export.cpp
  picture_style.cpp
  scene_painter.cpp
)
