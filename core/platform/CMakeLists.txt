target_sources(graphloupe_ir PRIVATE
  confinement.cpp
  memory.cpp
  parent_pipes.cpp
  open_files.cpp
  source_file.cpp
)
