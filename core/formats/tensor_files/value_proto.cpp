#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/onnx/proto.h"
#include "core/formats/tensor_files/readers.h"
#include "core/ir/elements.h"

#include <onnx/onnx-data.pb.h>
#include <onnx/onnx_pb.h>

namespace graphloupe {
namespace {

class ProtoReader {
public:
    explicit ProtoReader(std::filesystem::path folder) : folder_(std::move(folder)) {}

    Datum read(const onnx::TensorProto& proto) const {
        return Datum::ofTensor(tensorFromProto(proto, folder_).loaded());
    }

    Datum read(const onnx::SparseTensorProto& proto) const {
        const auto part = [&](const auto& message) { return std::make_shared<const Tensor>(read(message).tensor()); };
        const SparseData data{part(proto.values()), part(proto.indices())};
        return Datum::ofTensor({data.values->dtype, {proto.dims().begin(), proto.dims().end()}, data});
    }

    Datum read(const onnx::SequenceProto& proto) const {
        std::vector<Datum> items;
        const auto append = [&](const auto& messages) {
            for (const auto& message : messages) {
                items.push_back(read(message));
            }
        };
        append(proto.tensor_values());
        append(proto.sparse_tensor_values());
        append(proto.sequence_values());
        append(proto.map_values());
        append(proto.optional_values());
        return Datum::ofList(std::move(items));
    }

    Datum read(const onnx::MapProto& proto) const {
        std::vector<Datum> keys;
        std::ranges::transform(proto.keys(), std::back_inserter(keys), Datum::ofInt);
        std::ranges::transform(proto.string_keys(), std::back_inserter(keys), Datum::ofString);
        const Datum values = read(proto.values());
        if (keys.size() != values.items().size()) {
            fail("a map has {} keys and {} values", keys.size(), values.items().size());
        }
        return Datum::ofDict(std::move(keys), values.items());
    }

    Datum read(const onnx::OptionalProto& proto) const {
        return proto.has_tensor_value()          ? read(proto.tensor_value())
               : proto.has_sparse_tensor_value() ? read(proto.sparse_tensor_value())
               : proto.has_sequence_value()      ? read(proto.sequence_value())
               : proto.has_map_value()           ? read(proto.map_value())
               : proto.has_optional_value()      ? read(proto.optional_value())
                                                 : Datum();
    }

    template <typename Message>
    std::optional<NamedDatum> parse(std::string_view bytes) const {
        Message message;
        return message.ParseFromString(bytes) ? std::optional(NamedDatum{message.name(), read(message)}) : std::nullopt;
    }

private:
    std::filesystem::path folder_;
};

/// SequenceProto and OptionalProto number these alike.
int elementCode(const Type& type) {
    switch (type.kind) {
    case Type::Kind::List:
    case Type::Kind::Tuple: return onnx::SequenceProto::SEQUENCE;
    case Type::Kind::Dict:
    case Type::Kind::Other: return onnx::SequenceProto::MAP;
    case Type::Kind::Optional:
    case Type::Kind::None: return onnx::SequenceProto::OPTIONAL;
    default: return onnx::SequenceProto::TENSOR;
    }
}

Type innerType(const Type& type) {
    return type.items.empty() ? Type() : type.items.back();
}

onnx::TensorProto tensorProto(const Datum& value) {
    const auto tensor = asTensor(value);
    if (!tensor) {
        fail("{} cannot be written as an ONNX tensor", typeText(value.type()));
    }
    return tensorToProto(*tensor);
}

onnx::MapProto mapProto(const Datum& value);
onnx::OptionalProto optionalProto(const Datum& value, const Type& declared);

onnx::SequenceProto sequenceProto(const Datum& value) {
    onnx::SequenceProto proto;
    proto.set_elem_type(elementCode(value.items().empty() ? innerType(value.type()) : value.items()[0].type()));
    for (const Datum& item : value.items()) {
        switch (proto.elem_type()) {
        case onnx::SequenceProto::SEQUENCE: *proto.add_sequence_values() = sequenceProto(item); break;
        case onnx::SequenceProto::MAP: *proto.add_map_values() = mapProto(item); break;
        case onnx::SequenceProto::OPTIONAL: *proto.add_optional_values() = optionalProto(item, {}); break;
        default: *proto.add_tensor_values() = tensorProto(item);
        }
    }
    return proto;
}

onnx::MapProto mapProto(const Datum& value) {
    onnx::MapProto proto;
    for (const Datum& key : value.keys()) {
        const Tensor tensor = asTensor(key).value_or(Tensor()).loaded();
        if (tensor.dtype == DType::String) {
            proto.add_string_keys(tensor.strings().at(0));
        } else {
            proto.add_keys(toInts(tensor).at(0));
        }
    }
    proto.set_key_type(proto.string_keys().empty() ? onnx::TensorProto::INT64 : onnx::TensorProto::STRING);
    *proto.mutable_values() = sequenceProto(value);
    return proto;
}

onnx::OptionalProto optionalProto(const Datum& value, const Type& declared) {
    onnx::OptionalProto proto;
    proto.set_elem_type(elementCode(value.isNone() ? innerType(declared) : value.type()));
    if (value.isNone()) {
        return proto;
    }
    switch (proto.elem_type()) {
    case onnx::OptionalProto::SEQUENCE: *proto.mutable_sequence_value() = sequenceProto(value); break;
    case onnx::OptionalProto::MAP: *proto.mutable_map_value() = mapProto(value); break;
    default: *proto.mutable_tensor_value() = tensorProto(value);
    }
    return proto;
}

} // namespace

std::optional<NamedDatum> parseValueProto(std::string_view bytes, const Type& expected,
                                          const std::filesystem::path& folder) {
    const ProtoReader reader(folder);
    switch (expected.kind) {
    case Type::Kind::Dict: return reader.parse<onnx::MapProto>(bytes);
    case Type::Kind::Optional: return reader.parse<onnx::OptionalProto>(bytes);
    case Type::Kind::List: {
        auto list = reader.parse<onnx::SequenceProto>(bytes);
        if (list && list->value.items().empty()) {
            list->value = Datum::ofList({}, innerType(expected));
        }
        return list;
    }
    default: break;
    }
    onnx::TensorProto tensor;
    if (!tensor.ParseFromString(bytes) || tensor.data_type() == 0) {
        return std::nullopt;
    }
    // A sequence keeps its tensors under the field number that a tensor has for its segment.
    return tensor.has_segment() ? reader.parse<onnx::SequenceProto>(bytes)
                                : NamedDatum{tensor.name(), reader.read(tensor)};
}

std::string valueProtoBytes(const std::string& name, const Datum& value, const Type& declared) {
    const auto serialize = [&](auto proto) {
        proto.set_name(name);
        if (proto.ByteSizeLong() > INT32_MAX) {
            fail("cannot write '{}': a .pb file holds at most 2 GiB; use .npy or .npz", printable(name));
        }
        return proto.SerializeAsString();
    };
    switch (elementCode(declared.kind == Type::Kind::Optional ? declared : value.type())) {
    case onnx::SequenceProto::SEQUENCE: return serialize(sequenceProto(value));
    case onnx::SequenceProto::MAP: return serialize(mapProto(value));
    case onnx::SequenceProto::OPTIONAL: return serialize(optionalProto(value, declared));
    default: return serialize(tensorProto(value));
    }
}

void writeValueProto(const std::filesystem::path& path, const std::string& name, const Datum& value,
                     const Type& declared) {
    writeFileAtomically(path, valueProtoBytes(name, value, declared));
}

} // namespace graphloupe
