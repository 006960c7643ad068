# The model itself: no Qt, no protobuf.
add_library(graphloupe_ir SHARED)
graphloupe_product_target(graphloupe_ir)
target_link_libraries(graphloupe_ir PUBLIC fmt::fmt)
target_precompile_headers(graphloupe_ir PRIVATE ${GRAPHLOUPE_STANDARD_HEADERS})

# Everything that works on a model, without a GUI and without a runtime.
add_library(graphloupe_core SHARED)
graphloupe_product_target(graphloupe_core)
set_target_properties(graphloupe_core PROPERTIES AUTOMOC ON)
target_link_libraries(graphloupe_core
  PUBLIC graphloupe_ir Qt6::Core nlohmann_json::nlohmann_json
  PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf PkgConfig::Graphviz PkgConfig::Zip ZLIB::ZLIB)
target_precompile_headers(graphloupe_core PRIVATE ${GRAPHLOUPE_STANDARD_HEADERS}
  <nlohmann/json.hpp> <onnx/onnx_pb.h> <onnx/defs/schema.h>
  <QCoreApplication> <QFile> <QProcess> <QRegularExpression> <QString> <QTimer>)

graphloupe_add_folders()
