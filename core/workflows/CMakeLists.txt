target_sources(graphloupe_workflows PRIVATE
  conversion.cpp
  input_binding.cpp
  node_case.cpp
  save_review.cpp
  value_choice.cpp
  verification.cpp
)
