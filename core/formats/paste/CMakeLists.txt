target_sources(graphloupe_core PRIVATE
  scanner.cpp
  text_format.cpp
)
