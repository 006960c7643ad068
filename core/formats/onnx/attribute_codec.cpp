#include "core/formats/onnx/attribute_codec.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/onnx/residue.h"

#include <onnx/onnx_pb.h>

namespace graphloupe::onnx_format {
namespace {

using Proto = onnx::AttributeProto;

/// The first IR version did not say, and the field in use tells.
Proto::AttributeType typeOf(const Proto& proto) {
    const std::pair<bool, Proto::AttributeType> signs[] = {
        {proto.type() != Proto::UNDEFINED, proto.type()},
        {proto.has_f(), Proto::FLOAT},
        {proto.has_i(), Proto::INT},
        {proto.has_s(), Proto::STRING},
        {proto.has_t(), Proto::TENSOR},
        {proto.has_g(), Proto::GRAPH},
        {proto.floats_size() > 0, Proto::FLOATS},
        {proto.ints_size() > 0, Proto::INTS},
        {proto.strings_size() > 0, Proto::STRINGS},
        {proto.tensors_size() > 0, Proto::TENSORS},
        {proto.graphs_size() > 0, Proto::GRAPHS},
    };
    const auto* found = std::ranges::find_if(signs, [](const auto& sign) { return sign.first; });
    return found == std::end(signs) ? Proto::UNDEFINED : found->second;
}

Proto::AttributeType itemTypeOf(const Datum& list) {
    switch (list.is(Datum::Kind::List) ? list.itemType().kind : Type::Kind::Unknown) {
    case Type::Kind::Float: return Proto::FLOAT;
    case Type::Kind::String: return Proto::STRING;
    case Type::Kind::Tensor: return Proto::TENSOR;
    case Type::Kind::Function: return Proto::GRAPH;
    default: return Proto::INT;
    }
}

Proto::AttributeType listOf(Proto::AttributeType item) {
    switch (item) {
    case Proto::FLOAT: return Proto::FLOATS;
    case Proto::INT: return Proto::INTS;
    case Proto::STRING: return Proto::STRINGS;
    case Proto::TENSOR: return Proto::TENSORS;
    case Proto::GRAPH: return Proto::GRAPHS;
    case Proto::SPARSE_TENSOR: return Proto::SPARSE_TENSORS;
    case Proto::TYPE_PROTO: return Proto::TYPE_PROTOS;
    default: return Proto::UNDEFINED;
    }
}

Proto::AttributeType typeOf(const Datum& datum) {
    using Kind = Datum::Kind;
    switch (datum.kind()) {
    case Kind::Bool:
    case Kind::Int: return Proto::INT;
    case Kind::Float: return Proto::FLOAT;
    case Kind::String:
    case Kind::Symbol: return Proto::STRING;
    case Kind::Tensor:
        return std::holds_alternative<SparseData>(datum.tensor().storage) ? Proto::SPARSE_TENSOR : Proto::TENSOR;
    case Kind::Graph: return Proto::GRAPH;
    case Kind::Type: return Proto::TYPE_PROTO;
    case Kind::List:
    case Kind::Tuple:
        if (std::ranges::any_of(datum.items(), [](const Datum& item) { return item.is(Kind::Float); })) {
            return Proto::FLOATS;
        }
        return listOf(datum.items().empty() ? itemTypeOf(datum) : typeOf(datum.items()[0]));
    default: return Proto::UNDEFINED;
    }
}

/// The double that reads as the float does, so that 0.2 is not shown as 0.20000000298.
Datum floatDatum(float number) {
    std::array<char, 32> text{};
    const char* end = std::to_chars(text.data(), text.data() + text.size(), number).ptr;
    double shortest = 0;
    std::from_chars(text.data(), end, shortest);
    return Datum::ofFloat(static_cast<float>(shortest) == number ? shortest : number);
}

template <typename Field, typename Convert>
Datum listDatum(Field& field, Type::Kind itemKind, Convert convert) {
    std::vector<Datum> items;
    items.reserve(field.size());
    for (auto& item : field) {
        items.push_back(convert(item));
    }
    return Datum::ofList(std::move(items), Type::of(itemKind));
}

/// Of the types that hold neither tensors nor graphs.
std::optional<Datum> plainValue(const Proto& proto) {
    using Kind = Type::Kind;
    const auto typeDatum = [](const onnx::TypeProto& type) { return Datum::ofType(typeFromProto(type)); };
    switch (proto.ref_attr_name().empty() ? typeOf(proto) : Proto::UNDEFINED) {
    case Proto::UNDEFINED: return Datum();
    case Proto::FLOAT: return floatDatum(proto.f());
    case Proto::INT: return Datum::ofInt(proto.i());
    case Proto::STRING: return Datum::ofString(proto.s());
    case Proto::TYPE_PROTO: return typeDatum(proto.tp());
    case Proto::FLOATS: return listDatum(proto.floats(), Kind::Float, floatDatum);
    case Proto::INTS: return listDatum(proto.ints(), Kind::Int, Datum::ofInt);
    case Proto::STRINGS: return listDatum(proto.strings(), Kind::String, Datum::ofString);
    case Proto::TYPE_PROTOS: return listDatum(proto.type_protos(), Kind::Unknown, typeDatum);
    case Proto::TENSOR: return proto.has_t() ? std::nullopt : std::optional(Datum());
    case Proto::GRAPH: return proto.has_g() ? std::nullopt : std::optional(Datum());
    case Proto::SPARSE_TENSOR: return proto.has_sparse_tensor() ? std::nullopt : std::optional(Datum());
    default: return std::nullopt;
    }
}

/// Leaves an empty message in the place of each tensor or graph.
Datum takePayload(Proto& proto, TensorDecoder& tensors, const GraphDecoder& decodeGraph) {
    const auto tensor = [&](auto& message) {
        Datum datum = Datum::ofTensor(tensors.decode(message));
        message.Clear();
        return datum;
    };
    const auto graph = [&](onnx::GraphProto& message) {
        Datum datum = decodeGraph ? Datum::ofGraph(decodeGraph(message)) : Datum();
        message.Clear();
        return datum;
    };
    switch (typeOf(proto)) {
    case Proto::TENSOR: return tensor(*proto.mutable_t());
    case Proto::SPARSE_TENSOR: return tensor(*proto.mutable_sparse_tensor());
    case Proto::GRAPH: return graph(*proto.mutable_g());
    case Proto::TENSORS: return listDatum(*proto.mutable_tensors(), Type::Kind::Tensor, tensor);
    case Proto::SPARSE_TENSORS: return listDatum(*proto.mutable_sparse_tensors(), Type::Kind::Tensor, tensor);
    default: return listDatum(*proto.mutable_graphs(), Type::Kind::Function, graph);
    }
}

/// `fill(datum, message)` writes a tensor or a graph.
template <typename Fill>
void putValue(const Datum& value, Proto& proto, Fill fill) {
    const auto each = [&](auto& field, auto put) {
        field.Clear();
        std::ranges::for_each(value.items(), put);
    };
    const auto fillEach = [&](auto& field) { each(field, [&](const Datum& item) { fill(item, *field.Add()); }); };
    switch (typeOf(value)) {
    case Proto::FLOAT: proto.set_f(static_cast<float>(value.asFloat())); break;
    case Proto::INT: proto.set_i(value.asInt()); break;
    case Proto::STRING: proto.set_s(value.text()); break;
    case Proto::TYPE_PROTO: *proto.mutable_tp() = typeToProto(value.asType()); break;
    case Proto::TENSOR: fill(value, *proto.mutable_t()); break;
    case Proto::SPARSE_TENSOR: fill(value, *proto.mutable_sparse_tensor()); break;
    case Proto::GRAPH: fill(value, *proto.mutable_g()); break;
    case Proto::FLOATS:
        each(*proto.mutable_floats(), [&](const Datum& item) { proto.add_floats(static_cast<float>(item.asFloat())); });
        break;
    case Proto::INTS: each(*proto.mutable_ints(), [&](const Datum& item) { proto.add_ints(item.asInt()); }); break;
    case Proto::STRINGS:
        each(*proto.mutable_strings(), [&](const Datum& item) { proto.add_strings(item.text()); });
        break;
    case Proto::TYPE_PROTOS:
        each(*proto.mutable_type_protos(),
             [&](const Datum& item) { *proto.add_type_protos() = typeToProto(item.asType()); });
        break;
    case Proto::TENSORS: fillEach(*proto.mutable_tensors()); break;
    case Proto::SPARSE_TENSORS: fillEach(*proto.mutable_sparse_tensors()); break;
    case Proto::GRAPHS: fillEach(*proto.mutable_graphs()); break;
    default: break;
    }
}

void clearValue(Proto& proto) {
    Proto rest;
    if (proto.has_doc_string()) {
        rest.set_doc_string(proto.doc_string());
    }
    rest.mutable_unknown_fields()->MergeFrom(proto.unknown_fields());
    proto = std::move(rest);
}

/// Whether writing the value afresh gives this very message.
bool isUsual(const Proto& proto, const Datum& value) {
    Proto fresh;
    fresh.set_type(typeOf(value));
    putValue(value, fresh, [](const Datum&, auto&) {});
    return !value.isNone() && fresh.SerializeAsString() == proto.SerializeAsString();
}

bool holdsPayload(const Proto& proto, const Datum& value) {
    return typeOf(proto) == typeOf(value) || (value.hasItems() && value.items().empty());
}

} // namespace

int attributeType(const Proto& proto) {
    return typeOf(proto);
}

Attribute decodeAttribute(Proto& proto, TensorDecoder& tensors, const GraphDecoder& decodeGraph) {
    Attribute attribute{.name = proto.name(), .reference = proto.ref_attr_name()};
    std::optional<Datum> plain = plainValue(proto);
    attribute.value = plain ? std::move(*plain) : takePayload(proto, tensors, decodeGraph);
    if (!attribute.name.empty()) {
        proto.clear_name();
    }
    if (!isUsual(proto, attribute.value)) {
        attribute.residue = makeResidue(Tag::Attribute, proto);
    }
    return attribute;
}

void encodeAttribute(const Attribute& attribute, Proto& proto, const TensorPlacer& placer,
                     const GraphEncoder& encodeGraph) {
    const Datum& value = attribute.value;
    const bool restored = restore(attribute.residue, Tag::Attribute, proto);
    const std::optional<Datum> original = restored ? plainValue(proto) : Datum();
    if (!attribute.reference.empty()) {
        proto.set_ref_attr_name(attribute.reference);
    } else if (!restored || original != value) {
        if (original || !holdsPayload(proto, value)) {
            if (typeOf(value) == Proto::UNDEFINED) {
                fail("the attribute '{}' is {}, which ONNX cannot hold", printable(attribute.name), datumText(value));
            }
            clearValue(proto);
            proto.set_type(typeOf(value));
        }
        putValue(value, proto, [&]<typename Message>(const Datum& item, Message& message) {
            if constexpr (std::is_same_v<Message, onnx::GraphProto>) {
                encodeGraph(item.graph(), message);
            } else {
                encodeTensor(item.tensor(), message, placer);
            }
        });
    }
    if (!attribute.name.empty()) {
        proto.set_name(attribute.name);
    }
}

} // namespace graphloupe::onnx_format

namespace graphloupe {

Datum attributeFromProto(onnx::AttributeProto proto) {
    onnx_format::TensorDecoder tensors;
    return onnx_format::decodeAttribute(proto, tensors, {}).value;
}

} // namespace graphloupe
