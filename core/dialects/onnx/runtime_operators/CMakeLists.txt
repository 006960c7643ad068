target_sources(graphloupe_dialects PRIVATE
  attention_shapes.cpp
  shapes.cpp
)
