target_sources(graphloupe_formats PRIVATE
  graph_writer.cpp
  input_rules.cpp
  package.cpp
  program_writer.cpp
  reader.cpp
  schema.cpp
  stored_weights.cpp
  writer.cpp
)
