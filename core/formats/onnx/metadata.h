#pragma once

#include "core/ir/model.h"

namespace onnx {
class FunctionProto;
class GraphProto;
class ModelProto;
class NodeProto;
} // namespace onnx

/// The descriptive fields of messages. `take` leaves in the message what belongs in the residue, and `put` expects to
/// find that there again. A `doc_string` counts as metadata of that name.
namespace graphloupe::onnx_format {

/// Also the node's scope and origin, where PyTorch's exporter has noted them.
void takeDescription(onnx::NodeProto& proto, Node& node);
void takeDescription(onnx::GraphProto& proto, Graph& graph);
void takeDescription(onnx::FunctionProto& proto, Graph& function);
void takeDescription(onnx::ModelProto& proto, Model& model);

void putDescription(const Node& node, onnx::NodeProto& proto);
void putDescription(const Graph& graph, onnx::GraphProto& proto);
void putDescription(const Graph& function, onnx::FunctionProto& proto);
void putDescription(const Model& model, onnx::ModelProto& proto);

/// 0 where the model does not say.
std::int64_t irVersion(const Model& model);

} // namespace graphloupe::onnx_format
