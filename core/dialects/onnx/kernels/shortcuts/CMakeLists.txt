target_sources(graphloupe_runtime PRIVATE
  copies.cpp
  integers.cpp
  shapes.cpp
  shortcuts.cpp
)
