target_sources(graphloupe_runtime PRIVATE
  whole_model.cpp
)
