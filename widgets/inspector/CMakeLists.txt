target_sources(graphloupe_widgets PRIVATE
  form.cpp
  inspector.cpp
  model_page.cpp
  node_page.cpp
  pages.cpp
  selection_page.cpp
  value_page.cpp
)
