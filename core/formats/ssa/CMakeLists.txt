target_sources(graphloupe_formats PRIVATE
  printing.cpp
  value_scopes.cpp
)
