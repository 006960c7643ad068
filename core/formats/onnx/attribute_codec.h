#pragma once

#include "core/formats/onnx/tensor_codec.h"

namespace onnx {
class GraphProto;
}

namespace graphloupe::onnx_format {

using GraphDecoder = std::function<GraphId(onnx::GraphProto&)>;
using GraphEncoder = std::function<void(GraphId, onnx::GraphProto&)>;

/// An AttributeProto::AttributeType, also where the message does not say it.
int attributeType(const onnx::AttributeProto& proto);

/// Uses up the message.
Attribute decodeAttribute(onnx::AttributeProto& proto, TensorDecoder& tensors, const GraphDecoder& decodeGraph);
/// Throws where the value is nothing that an ONNX attribute can hold.
void encodeAttribute(const Attribute& attribute, onnx::AttributeProto& proto, const TensorPlacer& placer,
                     const GraphEncoder& encodeGraph);

} // namespace graphloupe::onnx_format
