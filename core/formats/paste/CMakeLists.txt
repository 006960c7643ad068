target_sources(graphloupe_formats PRIVATE
  cleaning.cpp
  dumps.cpp
  gutters.cpp
  line_breaks.cpp
  prefixes.cpp
  quoted.cpp
  scanner.cpp
  streams.cpp
  text_format.cpp
  wrapping.cpp
)
