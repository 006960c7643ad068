find_package(Catch2 3 REQUIRED)
find_package(Qt6 REQUIRED COMPONENTS Test)
find_package(Python3 COMPONENTS Interpreter)

set(catch_headers
  <catch2/catch_test_macros.hpp> <catch2/generators/catch_generators.hpp> <catch2/matchers/catch_matchers_all.hpp>)

# The code under test is optimised; optimising the tests too would double the build for nothing.
add_compile_options($<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O0>)

add_library(test_support STATIC support/files.cpp)
set_source_files_properties(support/files.cpp PROPERTIES
  COMPILE_DEFINITIONS GRAPHLOUPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC graphloupe_core Catch2::Catch2)

add_executable(core_tests support/core_main.cpp)
target_link_libraries(core_tests PRIVATE test_support graphloupe_runtime Qt6::Test ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
target_precompile_headers(core_tests PRIVATE ${GRAPHLOUPE_STANDARD_HEADERS} ${catch_headers}
  <nlohmann/json.hpp> <onnx/onnx_pb.h> <QCoreApplication> <QSignalSpy> <QTest>)
add_dependencies(core_tests graphloupe-worker graphloupe_torch)
add_test(NAME core COMMAND core_tests)

add_executable(window_tests support/window_main.cpp)
target_link_libraries(window_tests PRIVATE test_support graphloupe_app Qt6::Test)
target_precompile_headers(window_tests PRIVATE ${GRAPHLOUPE_STANDARD_HEADERS} ${catch_headers}
  <nlohmann/json.hpp> <QtWidgets> <QAbstractItemModelTester> <QSignalSpy> <QTest>)
add_dependencies(window_tests graphloupe-worker graphloupe_torch)
add_test(NAME window COMMAND window_tests)

# A program of its own, since what it registers would show in every other test of the window.
add_executable(extension_tests)
target_link_libraries(extension_tests PRIVATE test_support graphloupe_app graphloupe_server Qt6::Test)
target_precompile_headers(extension_tests REUSE_FROM window_tests)
add_test(NAME extensions COMMAND extension_tests)

# The command line, against ONNX Runtime and PyTorch as references. In parts, so that they run side by side.
function(add_command_line_test name)
  add_test(NAME ${name} COMMAND Python3::Interpreter -m pytest -q -rs ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES COST 1
    ENVIRONMENT "GRAPHLOUPE_PROGRAM=$<TARGET_FILE:graphloupe>;OMP_WAIT_POLICY=passive;PYTHONDONTWRITEBYTECODE=1")
endfunction()
add_command_line_test(command_line_formats core/formats)
add_command_line_test(command_line_export core/lower)
add_command_line_test(command_line_core core --ignore=core/formats --ignore=core/lower)
add_command_line_test(command_line . --ignore=core)
# The longest start first.
set_tests_properties(command_line command_line_formats PROPERTIES COST 2)

graphloupe_add_folders()
