target_sources(graphloupe_dialects PRIVATE
  operator_kinds.cpp
  vocabulary.cpp
)
