#pragma once

#include "core/base/progress.h"
#include "core/ir/model.h"

#include <functional>

namespace onnx {
class AttributeProto;
class FunctionProto;
class ModelProto;
class NodeProto;
class TensorProto;
class TypeProto;
} // namespace onnx

/// Between the model and ONNX's messages. Callers include <onnx/onnx_pb.h> themselves.
namespace graphloupe {

/// Dense and nameless, with all elements in `raw_data` or `string_data`. Throws where they cannot be read.
onnx::TensorProto tensorToProto(const Tensor& tensor);
/// From any encoding. External data is looked for in `folder`, and is MissingData where it cannot be had.
Tensor tensorFromProto(onnx::TensorProto proto, const std::filesystem::path& folder = {});

/// Ints, floats, bools and strings become tensors of rank 0. What ONNX has no type for gives an empty message.
onnx::TypeProto typeToProto(const Type& type);
Type typeFromProto(const onnx::TypeProto& proto);

/// None for a graph.
Datum attributeFromProto(onnx::AttributeProto proto);

struct ProtoOptions {
    /// Where given, tensors of over 1 KiB are not read: they are added to this list, and their messages refer to it as
    /// to external data. Otherwise all data is inline.
    std::vector<Tensor>* heldBack = nullptr;
    /// Replaces the values' own names.
    std::function<std::string(ValueId)> nameOf;
    /// A call's attributes, defaults included. Where given, references take their values, or are left out.
    const std::vector<Attribute>* bindings = nullptr;
};

/// Its place in ProtoOptions::heldBack, if it was held back.
std::optional<std::size_t> heldBackIndex(const onnx::TensorProto& proto);

// In all of these, nested graphs come along and nodes are in an order that runs.

/// `node` may be a changed copy of one of the model's.
onnx::NodeProto nodeToProto(const Model& model, const Node& node, const ProtoOptions& options = {});
onnx::FunctionProto functionToProto(const Model& model, GraphId function, const ProtoOptions& options = {});
onnx::ModelProto modelToProto(const Model& model, const ProtoOptions& options = {});
/// `heldBack` is the list that `modelToProto` filled; the message may have been transformed since.
Model modelFromProto(onnx::ModelProto proto, std::span<const Tensor> heldBack = {});

/// The graph that is not a function, whichever is the entry.
GraphId mainGraph(const Model& model);

} // namespace graphloupe
