target_sources(graphloupe_core PRIVATE
  input_binding.cpp
  save_review.cpp
  value_choice.cpp
)
