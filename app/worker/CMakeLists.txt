add_executable(graphloupe-worker
  main.cpp
  server.cpp
)
graphloupe_product_target(graphloupe-worker)
target_link_libraries(graphloupe-worker PRIVATE graphloupe_runtime)
target_precompile_headers(graphloupe-worker PRIVATE ${GRAPHLOUPE_STANDARD_HEADERS})
add_dependencies(graphloupe graphloupe-worker graphloupe_torch)
