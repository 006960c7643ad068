target_sources(graphloupe_widgets PRIVATE
  analysis.cpp
  breadcrumb.cpp
  document.cpp
  navigation.cpp
  origin.cpp
  paste_name.cpp
  rows.cpp
  storage.cpp
  task_queue.cpp
)
