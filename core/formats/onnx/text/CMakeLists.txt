target_sources(graphloupe_formats PRIVATE
  differences.cpp
  field_parser.cpp
  find_dumps.cpp
  lexer.cpp
  printer.cpp
  reader.cpp
  syntax_parser.cpp
  syntax_printer.cpp
  syntax_values.cpp
)
