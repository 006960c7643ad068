target_sources(graphloupe_core PRIVATE
  builder.cpp
  export.cpp
  frontend.cpp
  graph_writer.cpp
  operand.cpp
  portability.cpp
  rules.cpp
  weights.cpp
)

graphloupe_add_folders()
