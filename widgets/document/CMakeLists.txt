target_sources(graphloupe_widgets PRIVATE
  breadcrumb.cpp
  document.cpp
  origin.cpp
  rows.cpp
)
