target_sources(graphloupe_lower PRIVATE
  builder.cpp
  export.cpp
  frontend.cpp
  graph_writer.cpp
  operand.cpp
  rules.cpp
  weights.cpp
)

graphloupe_add_folders()
