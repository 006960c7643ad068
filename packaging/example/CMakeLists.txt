cmake_minimum_required(VERSION 3.20)
project(Mend LANGUAGES CXX)

find_package(Graphloupe 0.1 REQUIRED)
add_executable(mend mend.cpp)
target_link_libraries(mend PRIVATE Graphloupe::core)
