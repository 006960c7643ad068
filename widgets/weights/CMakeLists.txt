target_sources(graphloupe_widgets PRIVATE
  weight_browser.cpp
  weight_tree_model.cpp
)
