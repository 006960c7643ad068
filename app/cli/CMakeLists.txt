target_sources(graphloupe_app PRIVATE
  arguments.cpp
  compare.cpp
  convert.cpp
  edit.cpp
  info.cpp
  model_source.cpp
  model_target.cpp
  node_report.cpp
  recorded_sides.cpp
  reduce.cpp
  render_command.cpp
  run.cpp
  run_options.cpp
  run_report.cpp
  value_output.cpp
  weight_report.cpp
)
