target_sources(graphloupe_dialects PRIVATE
  builtins.cpp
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
add_library(composite_definitions STATIC definition_files.cpp definitions.inc)
graphloupe_product_target(composite_definitions)
target_include_directories(composite_definitions PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(graphloupe_core PRIVATE composite_definitions)
