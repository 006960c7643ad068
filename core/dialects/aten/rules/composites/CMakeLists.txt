target_sources(graphloupe_dialects PRIVATE
  builtins.cpp
  definition_files.cpp
  encoded_tensors.cpp
  evaluator.cpp
  library.cpp
  parser.cpp
  tokens.cpp
)

# The definitions are compiled in as text. On their own, so that a change to one compiles only this small file.
file(GLOB definitions CONFIGURE_DEPENDS definitions/*.aten)
add_custom_command(OUTPUT definitions.inc
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/definitions -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${definitions} embed.cmake)
add_custom_target(composite_definitions DEPENDS definitions.inc)
add_dependencies(graphloupe_dialects composite_definitions)
set_source_files_properties(definition_files.cpp TARGET_DIRECTORY graphloupe_dialects PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR} SKIP_UNITY_BUILD_INCLUSION ON)
