# All that works on a model, without a GUI and without a runtime: one library, made of the layers below.
add_library(graphloupe_core SHARED)
graphloupe_product_target(graphloupe_core)
target_link_libraries(graphloupe_core PUBLIC fmt::fmt Qt6::Core nlohmann_json::nlohmann_json)
target_link_libraries(graphloupe_core PRIVATE core_libraries)

# The same for all layers, so that they can share one precompiled header.
add_library(core_libraries INTERFACE)
target_link_libraries(core_libraries INTERFACE fmt::fmt Qt6::Core nlohmann_json::nlohmann_json ONNX::onnx
  ONNX::onnx_proto protobuf::libprotobuf PkgConfig::Graphviz PkgConfig::Zip ZLIB::ZLIB ${CMAKE_DL_LIBS})

# The kernels. Only the worker and tests link this, so no runtime is ever loaded into the window.
add_library(graphloupe_runtime STATIC)
graphloupe_product_target(graphloupe_runtime)
target_link_libraries(graphloupe_runtime
  PUBLIC graphloupe_core
  PRIVATE onnxruntime::onnxruntime ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
target_precompile_headers(graphloupe_runtime PRIVATE ${GRAPHLOUPE_STANDARD_HEADERS}
  <onnx/onnx_pb.h> <onnxruntime/core/session/onnxruntime_cxx_api.h>)

# Each with the layers that it may include, and thereby all that those may.
graphloupe_layer(base)
graphloupe_layer(ir base)
graphloupe_layer(formats ir)
graphloupe_layer(analysis formats)
graphloupe_layer(layout analysis)
graphloupe_layer(edit analysis)
graphloupe_layer(run analysis)
graphloupe_layer(lower edit run)
graphloupe_layer(compare run)
graphloupe_layer(workflows compare layout lower)
graphloupe_layer(dialects lower)
graphloupe_layer(passes dialects)
graphloupe_layer(backends dialects compare)
graphloupe_layer(catalog backends passes)

target_precompile_headers(graphloupe_base PRIVATE ${GRAPHLOUPE_STANDARD_HEADERS}
  <nlohmann/json.hpp> <onnx/onnx_pb.h> <onnx/defs/schema.h>
  <QCoreApplication> <QFile> <QProcess> <QRegularExpression> <QString> <QTimer>)
set_target_properties(graphloupe_run PROPERTIES AUTOMOC ON)
