add_executable(run_speed run_speed.cpp)
target_link_libraries(run_speed PRIVATE graphloupe_core)
add_dependencies(run_speed graphloupe-worker)
