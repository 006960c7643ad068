target_sources(graphloupe_formats PRIVATE
  cleaning.cpp
  gutters.cpp
  line_breaks.cpp
  prefixes.cpp
  scanner.cpp
  text_format.cpp
)
