target_sources(graphloupe_formats PRIVATE
  formats.cpp
)
