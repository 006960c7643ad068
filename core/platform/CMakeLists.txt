target_sources(graphloupe_ir PRIVATE
  confinement.cpp
  source_file.cpp
)
