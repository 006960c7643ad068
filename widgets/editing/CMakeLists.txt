target_sources(graphloupe_widgets PRIVATE
  form_dialog.cpp
  history_panel.cpp
  model_prompts.cpp
  node_clipboard.cpp
  node_prompts.cpp
  pass_prompt.cpp
  typed_text.cpp
)
