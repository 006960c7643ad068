#include "core/formats/mindspore/mindir_values.h"

#include "core/formats/mindspore/conventions.h"
#include "core/formats/mindspore/text_types.h"
#include "core/ir/elements.h"

namespace graphloupe::mindspore {
namespace {

using mindir::AttributeProto;
using mindir::TensorProto;
using Kind = Datum::Kind;

constexpr char residueMark = '\1';

DType dtypeOfCode(int code) {
    return code == 17 ? DType::Float64 : code >= 0 && code <= 16 ? static_cast<DType>(code) : DType::Unknown;
}

bool isScalarKind(int kind) {
    return kind >= AttributeProto::FLOAT && kind <= 16;
}

bool hasData(const TensorProto& proto) {
    return proto.has_raw_data() || proto.has_external_data() || proto.float_data_size() > 0 ||
           proto.int32_data_size() > 0 || proto.int64_data_size() > 0 || proto.double_data_size() > 0;
}

/// The item of a sequence is in the plural field; a lone scalar is in the singular one.
Datum scalarAt(const AttributeProto& proto, int index) {
    if (proto.type() == AttributeProto::STRING) {
        return Datum::ofString(index < proto.strings_size() ? proto.strings(index) : proto.s());
    }
    if (proto.type() == AttributeProto::DOUBLE) {
        return Datum::ofFloat(index < proto.doubles_size() ? proto.doubles(index) : proto.d());
    }
    if (isFloat(dtypeOfCode(proto.type()))) {
        return Datum::ofFloat(index < proto.floats_size() ? proto.floats(index) : proto.f());
    }
    const std::int64_t number = index < proto.ints_size() ? proto.ints(index) : proto.i();
    return proto.type() == AttributeProto::BOOL ? Datum::ofBool(number != 0) : Datum::ofInt(number);
}

/// The old encoding spells out the nesting, `Tuple[value1,List[value2,],]`, and keeps the leaves in a flat list.
template <typename Leaf, typename Join>
auto unflatten(Scanner& scanner, const Leaf& leaf, const Join& join) -> decltype(leaf("")) {
    const Scanner::Nesting nesting(scanner);
    const std::string_view word = scanner.takeWhile(isWordChar);
    if (!scanner.accept('[')) {
        return leaf(word);
    }
    std::vector<decltype(leaf(""))> items;
    while (isWordChar(scanner.peek())) {
        items.push_back(unflatten(scanner, leaf, join));
        scanner.accept(',');
    }
    scanner.accept(']');
    return join(word == "List", std::move(items));
}

Datum sequenceOf(bool isList, std::vector<Datum> items) {
    return isList ? Datum::ofList(std::move(items)) : Datum::ofTuple(std::move(items));
}

Type sequenceType(bool isList, std::vector<Type> items) {
    if (!isList) {
        return Type::of(Type::Kind::Tuple, std::move(items));
    }
    const bool areAlike = !items.empty() && std::ranges::count(items, items[0]) == std::ssize(items);
    return Type::of(Type::Kind::List, {areAlike ? items[0] : Type()});
}

Type tensorType(const TensorProto& proto) {
    const Sizes sizes(proto.dims().begin(), proto.dims().end());
    const DType dtype = dtypeOfCode(proto.data_type());
    const Type type = sizes == Sizes{-2} ? Type::tensor(dtype) : Type::tensorOfSizes(dtype, sizes);
    return proto.has_ref_key() ? referenceType(type, proto.ref_key()) : type;
}

Type tokenType(std::string_view name) {
    return {.kind = Type::Kind::Other, .spelling = name.starts_with("IO") ? "IOMonad" : "UMonad"};
}

Type decodeOldType(const AttributeProto& proto) {
    int next = 0;
    const auto leaf = [&](std::string_view word) {
        if (word.ends_with("MonadType")) {
            return tokenType(word);
        }
        return next < proto.tensors_size() && proto.tensors(next).name() == word ? tensorType(proto.tensors(next++))
                                                                                 : Type();
    };
    Scanner scanner(proto.ref_attr_name(), std::string_view("shape:").size());
    return unflatten(scanner, leaf, sequenceType);
}

void encodeTensorType(const Type& type, TensorProto& proto) {
    proto.set_data_type(static_cast<int>(type.dtype));
    for (const Dim& dim : type.shape.value_or(Shape{{-2}})) {
        proto.add_dims(dim.size);
    }
}

void encodeValue(const Datum& datum, AttributeProto& proto, bool isItem, const DataWriter& writeData) {
    switch (datum.kind()) {
    case Kind::Bool:
    case Kind::Int:
        proto.set_type(datum.is(Kind::Bool) ? AttributeProto::BOOL : AttributeProto::INT64);
        return isItem ? proto.add_ints(datum.asInt()) : proto.set_i(datum.asInt());
    case Kind::Float:
        if (const auto narrow = static_cast<float>(datum.asFloat()); narrow == datum.asFloat()) {
            proto.set_type(AttributeProto::FLOAT);
            return isItem ? proto.add_floats(narrow) : proto.set_f(narrow);
        }
        proto.set_type(AttributeProto::DOUBLE);
        return isItem ? proto.add_doubles(datum.asFloat()) : proto.set_d(datum.asFloat());
    case Kind::String:
        proto.set_type(AttributeProto::STRING);
        return isItem ? proto.add_strings(datum.text()) : proto.set_s(datum.text());
    case Kind::Tensor:
        proto.set_type(AttributeProto::TENSORS);
        return encodeTensor(datum.tensor(), *proto.add_tensors(), writeData);
    case Kind::Type:
        proto.set_type(AttributeProto::TENSORS);
        proto.add_tensors()->set_name("value0");
        return proto.mutable_tensors(0)->set_data_type(static_cast<int>(datum.asType().dtype));
    case Kind::Symbol:
        if (isMonad(datum)) {
            return proto.set_type(datum.text() == "U" ? AttributeProto::UMONAD : AttributeProto::IOMONAD);
        }
        proto.set_type(AttributeProto::SYMBOL);
        return proto.set_s(datum.text());
    case Kind::Tuple:
    case Kind::List:
        proto.set_type(datum.is(Kind::List) ? AttributeProto::LIST : AttributeProto::TUPLE);
        for (const Datum& item : datum.items()) {
            encodeValue(item, *proto.add_values(), true, writeInline);
        }
        return;
    case Kind::Dict:
        proto.set_type(AttributeProto::DICT);
        for (std::size_t index = 0; index < datum.items().size(); ++index) {
            const Datum& key = datum.keys()[index];
            AttributeProto& entry = *proto.add_values();
            entry.set_name(key.is(Kind::String) ? key.text() : datumText(key));
            encodeValue(datum.items()[index], *entry.add_values(), true, writeInline);
        }
        return;
    default: return proto.set_type(AttributeProto::NONE);
    }
}

} // namespace

std::span<const BlobRoute> routesToMindIrWeights() {
    enum Message : int { model, graph, node, attribute, tensor };
    static constexpr BlobRoute routes[] = {
        {model, mindir::ModelProto::kGraphFieldNumber, graph},
        {model, mindir::ModelProto::kFunctionsFieldNumber, graph},
        {graph, mindir::GraphProto::kNodeFieldNumber, node},
        {graph, mindir::GraphProto::kParameterFieldNumber, tensor},
        {node, mindir::NodeProto::kAttributeFieldNumber, attribute},
        {attribute, AttributeProto::kTensorsFieldNumber, tensor},
        {tensor, TensorProto::kRawDataFieldNumber, BlobRoute::blob},
    };
    return routes;
}

bool isPythonObject(std::string_view op) {
    return op.starts_with("MetaFuncGraph::") || op.starts_with("ClassType::");
}

std::string toResidue(const google::protobuf::MessageLite& message) {
    return residueMark + serializeMessage(message);
}

bool fromResidue(std::string_view residue, google::protobuf::MessageLite& message) {
    return residue.starts_with(residueMark) && parseMessage(residue.substr(1), message);
}

void ValueDecoder::restoreData(TensorProto& proto) const {
    if (const Tensor* blob = blobs_ ? blobs_->find(proto.raw_data()) : nullptr) {
        proto.clear_raw_data();
        streamTensor(*blob, [&](std::string_view bytes) { proto.mutable_raw_data()->append(bytes); });
    }
}

void ValueDecoder::takeStorage(TensorProto& proto, Tensor& tensor) {
    if (proto.compression_type() != 0 || !isLittleEndian_ || bitsPerElement(tensor.dtype) == 0) {
        fail("its elements are {}",
             !isLittleEndian_ ? "big-endian" : "compressed, or of a dtype that is not supported");
    }
    if (const auto& external = proto.external_data(); proto.has_external_data()) {
        tensor.storage = files_.find(external.location(), external.offset(), external.length());
    } else if (const Tensor* blob = blobs_ ? blobs_->find(proto.raw_data()) : nullptr) {
        tensor.storage = blob->storage;
    } else if (!proto.raw_data().empty() || tensor.elementCount() == 0) {
        tensor.storage = Bytes::fromString(proto.raw_data());
    } else if (proto.float_data_size() + proto.double_data_size() > 0) {
        std::vector<double> numbers(proto.float_data().begin(), proto.float_data().end());
        numbers.insert(numbers.end(), proto.double_data().begin(), proto.double_data().end());
        tensor = tensorFromDoubles(tensor.dtype, tensor.sizes, numbers);
    } else if (proto.int32_data_size() + proto.int64_data_size() > 0) {
        std::vector<std::int64_t> numbers(proto.int32_data().begin(), proto.int32_data().end());
        numbers.insert(numbers.end(), proto.int64_data().begin(), proto.int64_data().end());
        tensor = tensorFromInts(tensor.dtype, tensor.sizes, numbers);
    } else {
        fail("the file has no elements for it");
    }
    proto.clear_raw_data();
    proto.clear_external_data();
    proto.clear_float_data();
    proto.clear_double_data();
    proto.clear_int32_data();
    proto.clear_int64_data();
}

Tensor ValueDecoder::tensor(TensorProto proto) {
    const std::optional<Sizes> sizes = tensorType(proto).fixedSizes();
    Tensor tensor{dtypeOfCode(proto.data_type()), sizes.value_or(Sizes())};
    try {
        if (!sizes) {
            fail("its shape is not known");
        }
        takeStorage(proto, tensor);
    } catch (const Error& error) {
        tensor.storage = MissingData{error.what(), sizes.has_value()};
        restoreData(proto);
    }
    tensor.residue = toResidue(proto);
    return tensor;
}

Datum ValueDecoder::value(const AttributeProto& proto) {
    const std::string_view encoding = proto.ref_attr_name();
    if (encoding.starts_with("scalar:")) {
        int next = 0;
        Scanner scanner(encoding, std::string_view("scalar:").size());
        return unflatten(scanner, [&](std::string_view) { return scalarAt(proto, next++); }, sequenceOf);
    }
    if (proto.tensors_size() == 1) {
        const TensorProto& only = proto.tensors(0);
        return hasData(only) ? Datum::ofTensor(tensor(only))
                             : Datum::ofType(Type::tensor(dtypeOfCode(only.data_type())));
    }
    if (encoding.starts_with("Monad:") || proto.type() == AttributeProto::UMONAD ||
        proto.type() == AttributeProto::IOMONAD) {
        return Datum::ofSymbol(encoding == "Monad:IOMonad" || proto.type() == AttributeProto::IOMONAD ? "IO" : "U");
    }
    if (encoding == "none" || proto.type() == AttributeProto::NONE) {
        return {};
    }
    std::vector<Datum> keys;
    std::vector<Datum> items;
    for (const AttributeProto& item : proto.values()) {
        keys.push_back(Datum::ofString(item.name()));
        items.push_back(value(proto.type() == AttributeProto::DICT && item.values_size() == 1 ? item.values(0) : item));
    }
    switch (proto.type()) {
    case AttributeProto::TUPLE:
    case AttributeProto::LIST: return sequenceOf(proto.type() == AttributeProto::LIST, std::move(items));
    case AttributeProto::DICT: return Datum::ofDict(std::move(keys), std::move(items));
    default: break;
    }
    return isScalarKind(proto.type())
               ? scalarAt(proto, 0)
               : Datum::ofSymbol(proto.has_s() ? proto.s() : fmt::format("<attribute of kind {}>", proto.type()));
}

Attribute ValueDecoder::attribute(AttributeProto proto) {
    Attribute attribute{proto.name(), value(proto)};
    if (attribute.value.isTensor()) {
        proto.clear_tensors();
    }
    std::ranges::for_each(*proto.mutable_tensors(), [&](TensorProto& tensor) { restoreData(tensor); });
    attribute.residue = toResidue(proto);
    return attribute;
}

bool isTypeAttribute(const AttributeProto& proto) {
    if (proto.has_ref_attr_name()) {
        return proto.ref_attr_name().starts_with("shape:");
    }
    // A primitive may have an attribute of this name too, which holds numbers.
    return proto.name() == "shape" && !proto.has_i() && (proto.values().empty() || proto.values(0).ints().empty());
}

Type decodeType(const AttributeProto& proto) {
    if (proto.doc_string().starts_with('<')) {
        return parseType(proto.doc_string());
    }
    if (proto.has_ref_attr_name()) {
        return decodeOldType(proto);
    }
    std::vector<Type> items;
    for (const AttributeProto& item : proto.values()) {
        items.push_back(decodeType(item));
    }
    Type tensor = proto.tensors().empty() ? Type() : tensorType(proto.tensors(0));
    switch (proto.type()) {
    case AttributeProto::TENSORS: return tensor;
    case AttributeProto::SCALAR: return tensor.dtype == DType::Unknown ? Type() : parseType(nameOfDType(tensor.dtype));
    case AttributeProto::TUPLE:
    case AttributeProto::LIST: return sequenceType(proto.type() == AttributeProto::LIST, std::move(items));
    case AttributeProto::STRING: return Type::of(Type::Kind::String);
    case AttributeProto::NONE: return Type::of(Type::Kind::None);
    case AttributeProto::UMONAD: return tokenType("U");
    case AttributeProto::IOMONAD: return tokenType("IO");
    default: break;
    }
    const bool isClosure =
        proto.type() >= AttributeProto::PRIMITIVE_CLOSURE && proto.type() <= AttributeProto::UNION_CLOSURE;
    return isClosure ? Type::of(Type::Kind::Function) : Type();
}

Type decodeType(const mindir::ValueInfoProto& proto) {
    if (proto.has_attr_info() || proto.tensor().empty()) {
        return decodeType(proto.attr_info());
    }
    std::vector<Type> items;
    std::ranges::transform(proto.tensor(), std::back_inserter(items), tensorType);
    return items.size() == 1 ? items[0] : sequenceType(false, std::move(items));
}

void writeInline(const Tensor& tensor, TensorProto& proto) {
    streamTensor(tensor, [&](std::string_view bytes) { proto.mutable_raw_data()->append(bytes); });
}

void encodeTensor(const Tensor& tensor, TensorProto& proto, const DataWriter& writeData) {
    // One whose elements could not be read goes back as it came.
    if (fromResidue(tensor.residue, proto) && tensor.isMissing()) {
        return;
    }
    proto.clear_dims();
    encodeTensorType(tensor.type(), proto);
    proto.set_raw_data("");
    if (!tensor.isMissing() && tensor.dtype != DType::String) {
        writeData(tensor, proto);
    }
}

void encodeAttribute(const Attribute& attribute, AttributeProto& proto, const DataWriter& writeData) {
    const bool wasRead = fromResidue(attribute.residue, proto);
    const bool wasTensor = proto.tensors().empty() &&
                           (proto.type() == AttributeProto::TENSORS || proto.ref_attr_name().starts_with("tensor:"));
    if (wasRead && wasTensor && attribute.value.isTensor()) {
        encodeTensor(attribute.value.tensor(), *proto.add_tensors(), writeData);
    } else if (!wasRead || ValueDecoder().value(proto) != attribute.value) {
        proto.Clear();
        encodeValue(attribute.value, proto, false, writeData);
    }
    proto.set_name(attribute.name);
}

void encodeType(const Type& type, AttributeProto& proto) {
    proto.Clear();
    proto.set_name("shape");
    if (type.isTensor() || type.dtype != DType::Unknown) {
        proto.set_type(type.isTensor() ? AttributeProto::TENSORS : AttributeProto::SCALAR);
        encodeTensorType(type.isTensor() ? type : Type::tensorOfSizes(type.dtype, Sizes{0}), *proto.add_tensors());
    } else if (type.kind == Type::Kind::Tuple || type.kind == Type::Kind::List) {
        proto.set_type(type.kind == Type::Kind::List ? AttributeProto::LIST : AttributeProto::TUPLE);
        for (const Type& item : type.items) {
            encodeType(item, *proto.add_values());
        }
    } else if (type.spelling.ends_with("Monad")) {
        proto.set_type(type.spelling.starts_with("IO") ? AttributeProto::IOMONAD : AttributeProto::UMONAD);
    }
    // MindIR has no form for a named dimension, or for a function without its graph.
    if (decodeType(proto) != type) {
        proto.set_doc_string(irTypeText(type));
    }
}

void encodeType(const Type& type, mindir::ValueInfoProto& proto) {
    if (decodeType(proto) == type) {
        return;
    }
    proto.clear_tensor();
    proto.clear_attr_info();
    if (type.isTensor()) {
        encodeTensorType(type, *proto.add_tensor());
    }
    if (decodeType(proto) != type) {
        encodeType(type, *proto.mutable_attr_info());
    }
}

} // namespace graphloupe::mindspore
