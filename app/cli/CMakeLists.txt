target_sources(graphloupe_app PRIVATE
  arguments.cpp
  program.cpp
)
