#include "core/formats/onnx/proto.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

namespace graphloupe {
namespace {

constexpr std::string_view opaquePrefix = "opaque ";

template <typename TensorType>
Type readTensorType(Type::Kind kind, const TensorType& proto) {
    Type type{.kind = kind, .dtype = static_cast<DType>(proto.elem_type())};
    if (proto.has_shape()) {
        Shape& shape = type.shape.emplace();
        shape.reserve(proto.shape().dim_size());
        for (const auto& dim : proto.shape().dim()) {
            shape.push_back({dim.has_dim_value() && dim.dim_value() >= 0 ? dim.dim_value() : -1, dim.dim_param()});
        }
    }
    return type;
}

template <typename TensorType>
void writeTensorType(const Type& type, TensorType& proto) {
    if (type.dtype != DType::Unknown) {
        proto.set_elem_type(static_cast<int>(type.dtype));
    }
    if (!type.shape) {
        return;
    }
    onnx::TensorShapeProto& shape = *proto.mutable_shape();
    for (const Dim& dim : *type.shape) {
        auto& added = *shape.add_dim();
        if (dim.isFixed()) {
            added.set_dim_value(dim.size);
        } else if (!dim.symbol.empty()) {
            added.set_dim_param(dim.symbol);
        }
    }
}

DType elementDType(const Type& type) {
    if (type.dtype != DType::Unknown) {
        return type.dtype;
    }
    switch (type.kind) {
    case Type::Kind::Int: return DType::Int64;
    case Type::Kind::Float: return DType::Float32;
    case Type::Kind::Bool: return DType::Bool;
    case Type::Kind::String: return DType::String;
    default: return DType::Unknown;
    }
}

void writeOpaque(std::string_view spelling, onnx::TypeProto& proto) {
    if (spelling.starts_with(opaquePrefix)) {
        spelling.remove_prefix(opaquePrefix.size());
        const std::size_t colon = spelling.find(':');
        proto.mutable_opaque_type()->set_domain(spelling.substr(0, colon));
        proto.mutable_opaque_type()->set_name(spelling.substr(colon + 1));
    }
}

} // namespace

Type typeFromProto(const onnx::TypeProto& proto) {
    using Kind = Type::Kind;
    switch (proto.value_case()) {
    case onnx::TypeProto::kTensorType: return readTensorType(Kind::Tensor, proto.tensor_type());
    case onnx::TypeProto::kSparseTensorType: return readTensorType(Kind::SparseTensor, proto.sparse_tensor_type());
    case onnx::TypeProto::kSequenceType:
        return Type::of(Kind::List, {typeFromProto(proto.sequence_type().elem_type())});
    case onnx::TypeProto::kOptionalType:
        return Type::of(Kind::Optional, {typeFromProto(proto.optional_type().elem_type())});
    case onnx::TypeProto::kMapType:
        return Type::of(Kind::Dict, {Type::tensor(static_cast<DType>(proto.map_type().key_type()), Shape()),
                                     typeFromProto(proto.map_type().value_type())});
    case onnx::TypeProto::kOpaqueType:
        return {.kind = Kind::Other,
                .spelling =
                    fmt::format("{}{}:{}", opaquePrefix, proto.opaque_type().domain(), proto.opaque_type().name())};
    default: return {};
    }
}

onnx::TypeProto typeToProto(const Type& type) {
    using Kind = Type::Kind;
    static const Type unknown;
    const auto item = [&](std::size_t i) -> const Type& { return i < type.items.size() ? type.items[i] : unknown; };
    onnx::TypeProto proto;
    switch (type.kind) {
    case Kind::Tensor: writeTensorType(type, *proto.mutable_tensor_type()); break;
    case Kind::SparseTensor: writeTensorType(type, *proto.mutable_sparse_tensor_type()); break;
    case Kind::List: *proto.mutable_sequence_type()->mutable_elem_type() = typeToProto(item(0)); break;
    case Kind::Optional: *proto.mutable_optional_type()->mutable_elem_type() = typeToProto(item(0)); break;
    case Kind::Dict:
        proto.mutable_map_type()->set_key_type(static_cast<int>(elementDType(item(0))));
        *proto.mutable_map_type()->mutable_value_type() = typeToProto(item(1));
        break;
    case Kind::Int:
    case Kind::Float:
    case Kind::Bool:
    case Kind::String: writeTensorType(Type::tensor(elementDType(type), Shape()), *proto.mutable_tensor_type()); break;
    case Kind::Other: writeOpaque(type.spelling, proto); break;
    default: break;
    }
    return proto;
}

} // namespace graphloupe
