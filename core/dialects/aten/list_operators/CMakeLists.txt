add_executable(list_torch_operators main.cpp)
graphloupe_product_target(list_torch_operators)
target_link_libraries(list_torch_operators PRIVATE libtorch nlohmann_json::nlohmann_json)
target_compile_options(list_torch_operators PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O0>)
set_target_properties(list_torch_operators PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(table ${PROJECT_BINARY_DIR}/generated/torch_operators.inc)
add_custom_command(OUTPUT ${table} COMMAND list_torch_operators ${table}
  DEPENDS list_torch_operators COMMENT "Listing libtorch's operators")
add_custom_target(torch_operator_table DEPENDS ${table})
