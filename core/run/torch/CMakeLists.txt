# libtorch's own package file would change the compiler flags of the whole project.
find_path(Torch_INCLUDE_DIR torch/csrc/jit/ir/ir.h REQUIRED)
find_library(Torch_CPU_LIBRARY torch_cpu REQUIRED)
find_library(Torch_C10_LIBRARY c10 REQUIRED)
add_library(libtorch INTERFACE IMPORTED GLOBAL)
target_include_directories(libtorch INTERFACE ${Torch_INCLUDE_DIR})
target_link_libraries(libtorch INTERFACE ${Torch_CPU_LIBRARY} ${Torch_C10_LIBRARY})

add_library(graphloupe_torch MODULE
  archive.cpp
  archive_reader.cpp
  archive_writer.cpp
  control_flow.cpp
  conversion.cpp
  hooks.cpp
  live_value.cpp
  method_builder.cpp
  mlir_operations.cpp
  module.cpp
  module_state.cpp
  node_builder.cpp
  onnx_nodes.cpp
  overloads.cpp
  primitives.cpp
  provider.cpp
  registry.cpp
  shared_weights.cpp
  step.cpp
  tensor_layout.cpp
  weight_notes.cpp
)
graphloupe_product_target(graphloupe_torch)
target_link_libraries(graphloupe_torch PRIVATE graphloupe_core libtorch)
file(STRINGS libtorch.h libtorch_headers REGEX "^#include ")
list(TRANSFORM libtorch_headers REPLACE "^#include " "")
target_precompile_headers(graphloupe_torch PRIVATE ${GRAPHLOUPE_STANDARD_HEADERS} ${libtorch_headers})
# The time goes into libtorch's kernels; optimising the code that calls them further would only slow the build.
target_compile_options(graphloupe_torch PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O1>)

add_executable(list_torch_operators list_operators.cpp)
graphloupe_product_target(list_torch_operators)
target_link_libraries(list_torch_operators PRIVATE libtorch nlohmann_json::nlohmann_json)
target_compile_options(list_torch_operators PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O0>)
set_target_properties(list_torch_operators PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(OUTPUT torch_operators.inc COMMAND list_torch_operators torch_operators.inc
  DEPENDS list_torch_operators COMMENT "Listing libtorch's operators")

# On its own, so that only this one file waits for the table.
add_library(torch_operator_table STATIC operator_table.cpp torch_operators.inc)
graphloupe_product_target(torch_operator_table)
target_include_directories(torch_operator_table PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(graphloupe_core PRIVATE torch_operator_table)
