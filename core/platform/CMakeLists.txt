target_sources(graphloupe_ir PRIVATE
  confinement.cpp
  memory.cpp
  parent_pipes.cpp
  source_file.cpp
)
