target_sources(graphloupe_formats PRIVATE
  annotations.cpp
  code.cpp
  dumps.cpp
  graph_reader.cpp
  node_lines.cpp
  printer.cpp
  reader.cpp
  trailer.cpp
)
