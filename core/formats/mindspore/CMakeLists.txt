target_sources(graphloupe_core PRIVATE
  conventions.cpp
  text_dumps.cpp
  text_literals.cpp
  text_names.cpp
  text_reader.cpp
  text_statement.cpp
  text_tokens.cpp
  text_types.cpp
)
