#include "core/dialects/onnx/full_check.h"

#include "core/base/error.h"
#include "core/formats/onnx/proto.h"

#include <QString>

#include <onnx/checker.h>

namespace graphloupe {

void runFullCheck(const Model& model) {
    std::vector<Tensor> heldBack;
    onnx::ModelProto proto = modelToProto(model, {.heldBack = &heldBack});
    // As inputs, they have their types and need no data.
    onnx::GraphProto& graph = *proto.mutable_graph();
    const auto weights = graph.initializer();
    graph.clear_initializer();
    for (const onnx::TensorProto& weight : weights) {
        if (const std::optional<std::size_t> index = heldBackIndex(weight)) {
            onnx::ValueInfoProto& input = *graph.add_input();
            input.set_name(weight.name());
            *input.mutable_type() = typeToProto(Datum::ofTensor(heldBack[*index]).type());
        } else {
            *graph.add_initializer() = weight;
        }
    }
    try {
        onnx::checker::check_model(proto, true);
    } catch (const std::exception& error) {
        fail("ONNX's checker objects: {}", QString::fromUtf8(error.what()).simplified().toStdString());
    }
}

} // namespace graphloupe
