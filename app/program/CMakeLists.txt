target_sources(graphloupe_app PRIVATE
  program.cpp
)
