cmake_minimum_required(VERSION 3.20)
project(Mend LANGUAGES CXX)

find_package(Graphloupe 0.1 REQUIRED)
add_executable(fix_nan fix_nan.cpp)
target_link_libraries(fix_nan PRIVATE Graphloupe::core)
