target_sources(graphloupe_core PRIVATE
  printing.cpp
  value_scopes.cpp
)
