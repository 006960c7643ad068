target_sources(graphloupe_core PRIVATE
  cleaning.cpp
  gutters.cpp
  line_breaks.cpp
  prefixes.cpp
  scanner.cpp
  text_format.cpp
)
