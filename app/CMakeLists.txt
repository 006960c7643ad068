# The window and the subcommands, as a library so that tests can drive them.
add_library(graphloupe_app STATIC)
graphloupe_product_target(graphloupe_app)
set_target_properties(graphloupe_app PROPERTIES AUTOMOC ON AUTORCC ON)
target_link_libraries(graphloupe_app PUBLIC graphloupe_widgets)
target_precompile_headers(graphloupe_app REUSE_FROM graphloupe_widgets)

add_executable(graphloupe main.cpp)
graphloupe_product_target(graphloupe)
target_compile_definitions(graphloupe PRIVATE GRAPHLOUPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(graphloupe PRIVATE graphloupe_app)

graphloupe_add_folders()
