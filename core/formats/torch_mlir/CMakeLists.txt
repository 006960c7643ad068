target_sources(graphloupe_formats PRIVATE
  attribute_printer.cpp
  attributes.cpp
  dumps.cpp
  linking.cpp
  operation.cpp
  parser.cpp
  patterns.cpp
  reader.cpp
  tokens.cpp
  types.cpp
  writer.cpp
)
