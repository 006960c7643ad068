target_sources(graphloupe_formats PRIVATE
  find_dumps.cpp
  formats.cpp
  ir_parser.cpp
  ir_values.cpp
  omitted_facts.cpp
  printable_parser.cpp
  printed_text.cpp
  python_values.cpp
)
