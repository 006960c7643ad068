add_executable(run_speed run_speed.cpp)
target_link_libraries(run_speed PRIVATE graphloupe_core)
add_dependencies(run_speed graphloupe-worker)

add_executable(onnx_probe onnx_probe.cpp)
target_link_libraries(onnx_probe PRIVATE graphloupe_core)

add_executable(export_probe export_probe.cpp)
target_link_libraries(export_probe PRIVATE graphloupe_core)

add_executable(opset_probe opset_probe.cpp)
target_link_libraries(opset_probe PRIVATE graphloupe_core)

add_executable(canvas_probe canvas_probe.cpp)
target_link_libraries(canvas_probe PRIVATE graphloupe_widgets)

add_executable(debugger_speed debugger_speed.cpp)
target_link_libraries(debugger_speed PRIVATE graphloupe_app)
add_dependencies(debugger_speed graphloupe-worker)
