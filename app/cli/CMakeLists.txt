target_sources(graphloupe_app PRIVATE
  arguments.cpp
  model_source.cpp
  program.cpp
)
