target_sources(graphloupe_passes PRIVATE
  replace.cpp
)
