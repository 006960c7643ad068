if(NOT EXISTS ${PROJECT_SOURCE_DIR}/widgets/document/document.cpp)
  target_sources(graphloupe_widgets PRIVATE image_input.cpp)
  return()
endif()
target_sources(graphloupe_widgets PRIVATE
  breakpoints_panel.cpp
  call_stack_panel.cpp
  canvas_link.cpp
  debug_session.cpp
  debugger.cpp
  image_input.cpp
  inputs_panel.cpp
  interventions.cpp
  profile_panel.cpp
  run_bar.cpp
  run_choices.cpp
  session_panel.cpp
  tensor_panel.cpp
  timeline.cpp
  value_dialog.cpp
  value_editor.cpp
  value_list.cpp
  watches_panel.cpp
)
