target_sources(graphloupe_widgets PRIVATE
  compare_prompts.cpp
  compare_window.cpp
  comparison.cpp
  cost_plot.cpp
  error_plot.cpp
  findings_panel.cpp
  linked_canvases.cpp
  pair_tensors.cpp
  run_controls.cpp
)
