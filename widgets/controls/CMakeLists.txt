target_sources(graphloupe_widgets PRIVATE
  banner.cpp
  elided_label.cpp
  flow_layout.cpp
  panel_stack.cpp
  parts.cpp
  picker.cpp
  refresher.cpp
  row.cpp
  row_list.cpp
)
