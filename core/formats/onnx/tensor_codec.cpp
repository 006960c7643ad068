#include "core/formats/onnx/tensor_codec.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/onnx/residue.h"
#include "core/ir/elements.h"

#include <onnx/onnx_pb.h>

#include <cstring>

namespace graphloupe::onnx_format {
namespace {

constexpr std::string_view heldBackPrefix = "#held-back/";

/// Calls `visit(field, Unit())` with the repeated field that holds this dtype, and the type in which each of its
/// numbers lies in raw data. False for a dtype that has no such field.
template <typename Visit>
bool withTypedField(onnx::TensorProto& proto, Visit visit) {
    const auto dtype = static_cast<DType>(proto.data_type());
    switch (dtype) {
    case DType::Float32:
    case DType::Complex64: visit(*proto.mutable_float_data(), float()); return true;
    case DType::Float64:
    case DType::Complex128: visit(*proto.mutable_double_data(), double()); return true;
    case DType::Int64: visit(*proto.mutable_int64_data(), std::int64_t()); return true;
    case DType::UInt64: visit(*proto.mutable_uint64_data(), std::uint64_t()); return true;
    case DType::UInt32: visit(*proto.mutable_uint64_data(), std::uint32_t()); return true;
    case DType::Int32: visit(*proto.mutable_int32_data(), std::int32_t()); return true;
    case DType::Int16: visit(*proto.mutable_int32_data(), std::int16_t()); return true;
    case DType::Int8: visit(*proto.mutable_int32_data(), std::int8_t()); return true;
    default: break;
    }
    if (bitsPerElement(dtype) == 16) {
        visit(*proto.mutable_int32_data(), std::uint16_t());
    } else if (bitsPerElement(dtype) != 0) {
        visit(*proto.mutable_int32_data(), std::uint8_t());
    }
    return bitsPerElement(dtype) != 0;
}

/// Empties the field, unless it has numbers that the dtype cannot hold: those must be written back as they were.
std::string takeTypedBytes(onnx::TensorProto& proto) {
    std::string bytes;
    withTypedField(proto, [&]<typename Unit>(auto& field, Unit) {
        bytes.resize(field.size() * sizeof(Unit));
        bool exact = true;
        for (int i = 0; i < field.size(); ++i) {
            const auto unit = static_cast<Unit>(field[i]);
            std::memcpy(bytes.data() + i * sizeof(Unit), &unit, sizeof(Unit));
            exact = exact && (std::is_floating_point_v<Unit> || unit == field[i]);
        }
        if (exact) {
            field.Clear();
        }
    });
    return bytes;
}

bool putTypedBytes(std::string_view bytes, onnx::TensorProto& proto) {
    bool whole = false;
    withTypedField(proto, [&]<typename Unit>(auto& field, Unit) {
        whole = bytes.size() % sizeof(Unit) == 0;
        field.resize(whole ? static_cast<int>(bytes.size() / sizeof(Unit)) : 0, {});
        for (int i = 0; i < field.size(); ++i) {
            Unit unit;
            std::memcpy(&unit, bytes.data() + i * sizeof(Unit), sizeof(Unit));
            if (std::is_floating_point_v<Unit> || static_cast<Unit>(field[i]) != unit) {
                field[i] = unit;
            }
        }
    });
    return whole;
}

void storeBytes(const Tensor& tensor, std::string bytes, onnx::TensorProto& proto) {
    if (isExternal(tensor)) {
        proto.clear_external_data();
        proto.clear_data_location();
    }
    if (tagOf(tensor.residue) != Tag::TypedTensor || !(putTypedBytes(bytes, proto) || bytes.empty())) {
        proto.set_raw_data(std::move(bytes));
    }
}

std::uint64_t externalNumber(const onnx::TensorProto& proto, std::string_view key) {
    const std::string text = externalEntry(proto, key);
    const std::optional<std::int64_t> number = text.empty() ? 0 : parseInt(text);
    if (!number || *number < 0) {
        fail("the {} of its external data is '{}'", key, printable(text));
    }
    return *number;
}

void setExternalEntry(onnx::TensorProto& proto, std::string_view key, const std::string& value) {
    const auto found = std::ranges::find(*proto.mutable_external_data(), key, &onnx::StringStringEntryProto::key);
    auto& entry = found == proto.mutable_external_data()->end() ? *proto.add_external_data() : *found;
    entry.set_key(key);
    entry.set_value(value);
}

} // namespace

Tensor TensorDecoder::decode(onnx::TensorProto& proto) {
    Tensor tensor{static_cast<DType>(proto.data_type()), {proto.dims().begin(), proto.dims().end()}};
    Tag tag = Tag::TypedTensor;
    if (proto.data_location() == onnx::TensorProto::EXTERNAL) {
        if (const std::optional<std::size_t> index = heldBackIndex(proto); index && *index < heldBack_.size()) {
            return heldBack_[*index];
        }
        tag = Tag::ExternalTensor;
        findExternal(proto, tensor);
    } else if (tensor.dtype == DType::String) {
        tensor.storage =
            std::make_shared<const std::vector<std::string>>(proto.string_data().begin(), proto.string_data().end());
        proto.clear_string_data();
    } else if (std::string typed = proto.raw_data().empty() ? takeTypedBytes(proto) : "";
               !typed.empty() || !proto.has_raw_data()) {
        takeBytes(std::move(typed), tensor);
    } else {
        tag = Tag::RawTensor;
        takeBytes(std::move(*proto.mutable_raw_data()), tensor);
        proto.clear_raw_data();
    }
    proto.clear_dims();
    if (tensor.dtype != DType::Unknown) {
        proto.clear_data_type();
    }
    if (tag != Tag::RawTensor || proto.ByteSizeLong() > 0) {
        tensor.residue = makeResidue(tag, proto);
    }
    return tensor;
}

Tensor TensorDecoder::decode(onnx::SparseTensorProto& proto) {
    const auto decodePart = [&](onnx::TensorProto& part) {
        auto decoded = std::make_shared<const Tensor>(decode(part));
        part.Clear();
        return decoded;
    };
    const auto none = std::make_shared<const Tensor>(Tensor::fromBytes(DType::Int64, {0}, {}));
    const SparseData sparse{proto.has_values() ? decodePart(*proto.mutable_values()) : none,
                            proto.has_indices() ? decodePart(*proto.mutable_indices()) : none};
    Tensor tensor{sparse.values->dtype, {proto.dims().begin(), proto.dims().end()}, sparse};
    proto.clear_dims();
    tensor.residue = makeResidue(Tag::SparseTensor, proto);
    return tensor;
}

void TensorDecoder::takeBytes(std::string bytes, Tensor& tensor) {
    if (const Tensor* blob = blobs_ ? blobs_->find(bytes) : nullptr) {
        tensor.storage = blob->storage;
        ++blobsFound_;
    } else {
        tensor.storage = Bytes::fromString(std::move(bytes));
    }
}

void TensorDecoder::findExternal(const onnx::TensorProto& proto, Tensor& tensor) {
    try {
        const std::uint64_t length = externalNumber(proto, "length");
        tensor.storage = files_.find(externalEntry(proto, "location"), externalNumber(proto, "offset"),
                                     length != 0 ? length : tensor.byteCount());
    } catch (const Error& error) {
        tensor.storage = MissingData{error.what()};
    }
}

void encodeTensor(const Tensor& tensor, onnx::TensorProto& proto, const TensorPlacer& placer) {
    for (const Tag tag : {Tag::RawTensor, Tag::TypedTensor, Tag::ExternalTensor}) {
        restore(tensor.residue, tag, proto);
    }
    proto.mutable_dims()->Assign(tensor.sizes.begin(), tensor.sizes.end());
    if (tensor.dtype != DType::Unknown) {
        proto.set_data_type(static_cast<int>(tensor.dtype));
    }
    if (const auto* strings = std::get_if<StringData>(&tensor.storage)) {
        proto.mutable_string_data()->Assign((*strings)->begin(), (*strings)->end());
    } else if (!placer || !placer(tensor, proto)) {
        storeInline(tensor, proto);
    }
}

void encodeTensor(const Tensor& tensor, onnx::SparseTensorProto& proto, const TensorPlacer& placer) {
    const auto& sparse = std::get<SparseData>(tensor.storage);
    const bool isNew = !restore(tensor.residue, Tag::SparseTensor, proto);
    proto.mutable_dims()->Assign(tensor.sizes.begin(), tensor.sizes.end());
    if (isNew || proto.has_values()) {
        encodeTensor(*sparse.values, *proto.mutable_values(), placer);
    }
    if (isNew || proto.has_indices()) {
        encodeTensor(*sparse.indices, *proto.mutable_indices(), placer);
    }
}

TensorPlacer holdBackIn(std::vector<Tensor>& heldBack) {
    return [&heldBack](const Tensor& tensor, onnx::TensorProto& proto) {
        if (!tensor.isMissing() && storedByteCount(tensor) <= smallTensorBytes) {
            return false;
        }
        proto.set_data_location(onnx::TensorProto::EXTERNAL);
        proto.clear_external_data();
        setExternalEntry(proto, "location", fmt::format("{}{}", heldBackPrefix, heldBack.size()));
        heldBack.push_back(tensor);
        return true;
    };
}

bool isExternal(const Tensor& tensor) {
    return tagOf(tensor.residue) == Tag::ExternalTensor;
}

void storeInline(const Tensor& tensor, onnx::TensorProto& proto) {
    std::string bytes;
    bytes.reserve(tensor.isMissing() ? 0 : storedByteCount(tensor));
    streamTensor(tensor, [&](std::string_view part) { bytes += part; });
    storeBytes(tensor, std::move(bytes), proto);
}

void storeAsBlob(const Tensor& tensor, onnx::TensorProto& proto, BlobTable& blobs) {
    const bool isPackedAsRaw =
        tensor.dtype == DType::Float32 || tensor.dtype == DType::Float64 || isComplex(tensor.dtype);
    if (tagOf(tensor.residue) == Tag::TypedTensor && !isPackedAsRaw) {
        storeInline(tensor, proto);
    } else {
        storeBytes(tensor, blobs.add(tensor), proto);
    }
}

void storeAsExternal(onnx::TensorProto& proto, const std::string& location, std::uint64_t offset,
                     std::uint64_t length) {
    withTypedField(proto, [](auto& field, auto) { field.Clear(); });
    proto.set_data_location(onnx::TensorProto::EXTERNAL);
    // A checksum is of the whole file, and this is another one.
    google::protobuf::erase_if(*proto.mutable_external_data(),
                               [](const auto& entry) { return entry.key() == "checksum"; });
    setExternalEntry(proto, "location", location);
    setExternalEntry(proto, "offset", std::to_string(offset));
    setExternalEntry(proto, "length", std::to_string(length));
}

std::string externalEntry(const onnx::TensorProto& proto, std::string_view key) {
    const auto found = std::ranges::find(proto.external_data(), key, &onnx::StringStringEntryProto::key);
    return found == proto.external_data().end() ? std::string() : found->value();
}

bool moveRawToTyped(onnx::TensorProto& proto) {
    if (!putTypedBytes(proto.raw_data(), proto)) {
        return false;
    }
    proto.clear_raw_data();
    return true;
}

Tensor asTensor(const Datum& datum) {
    if (datum.isTensor()) {
        return datum.tensor();
    }
    const std::vector<Datum> items = datum.hasItems() ? datum.items() : std::vector{datum};
    const Sizes sizes = datum.hasItems() ? Sizes{std::ssize(items)} : Sizes{};
    const Type::Kind kind = items.empty() ? datum.itemType().kind : items[0].type().kind;
    if (kind == Type::Kind::String) {
        std::vector<std::string> strings;
        std::ranges::transform(items, std::back_inserter(strings), &Datum::text);
        return Tensor::fromStrings(sizes, std::move(strings));
    }
    const Datum list = Datum::ofList(items);
    if (kind == Type::Kind::Float) {
        return tensorFromDoubles(DType::Float32, sizes, list.asFloats());
    }
    return tensorFromInts(kind == Type::Kind::Bool ? DType::Bool : DType::Int64, sizes, list.asInts());
}

} // namespace graphloupe::onnx_format

namespace graphloupe {

std::optional<std::size_t> heldBackIndex(const onnx::TensorProto& proto) {
    using onnx_format::heldBackPrefix;
    const std::string location = onnx_format::externalEntry(proto, "location");
    return location.starts_with(heldBackPrefix) ? parseInt(location.substr(heldBackPrefix.size())) : std::nullopt;
}

onnx::TensorProto tensorToProto(const Tensor& tensor) {
    onnx::TensorProto proto;
    onnx_format::encodeTensor(tensor.loaded(), proto, {});
    return proto;
}

Tensor tensorFromProto(onnx::TensorProto proto, const std::filesystem::path& folder) {
    Tensor tensor = onnx_format::TensorDecoder(folder.empty() ? folder : folder / "tensor.pb").decode(proto);
    tensor.residue.clear();
    return tensor;
}

} // namespace graphloupe
