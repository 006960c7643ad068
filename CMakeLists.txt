cmake_minimum_required(VERSION 3.28)
project(Graphloupe VERSION 0.1.0 DESCRIPTION "A debugger for neural-network graphs" LANGUAGES CXX)

option(BUILD_TESTING "Build the tests and benchmarks" ON)
option(GRAPHLOUPE_WERROR "Treat warnings in the product's source as errors" OFF)

include(cmake/Conventions.cmake)
include(cmake/Layers.cmake)

find_package(Qt6 6.8 REQUIRED COMPONENTS Core Widgets Svg)
find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)
find_package(onnxruntime CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Graphviz REQUIRED IMPORTED_TARGET libgvc)
pkg_check_modules(Zip REQUIRED IMPORTED_TARGET libzip)

add_subdirectory(core)
add_subdirectory(widgets)
add_subdirectory(resources)
add_subdirectory(app)
add_subdirectory(packaging)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/Unity.cmake)

if(GRAPHLOUPE_SANITIZER)
  include(cmake/Sanitizers.cmake)
endif()
