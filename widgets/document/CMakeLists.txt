target_sources(graphloupe_widgets PRIVATE
  analysis.cpp
  breadcrumb.cpp
  document.cpp
  navigation.cpp
  origin.cpp
  rows.cpp
  storage.cpp
  task_queue.cpp
)
