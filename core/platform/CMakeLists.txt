target_sources(graphloupe_ir PRIVATE
  source_file.cpp
)
