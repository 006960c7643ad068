#include "core/formats/tensor_files/torch_objects.h"

#include "core/base/text.h"
#include "core/formats/tensor_files/readers.h"
#include "core/formats/tensor_files/strided.h"

namespace graphloupe {
namespace {

using Call = Pickle::Call;

const Datum& partAt(const std::vector<Datum>& parts, std::size_t index) {
    if (index >= parts.size()) {
        fail("a pickled tensor is described by {} parts, too few", parts.size());
    }
    return parts[index];
}

std::string_view lastName(std::string_view qualified) {
    return qualified.substr(qualified.rfind('.') + 1);
}

Datum objectWith(std::string className, std::initializer_list<NamedDatum> fields) {
    std::vector<Datum> keys;
    std::vector<Datum> items;
    for (const NamedDatum& field : fields) {
        keys.push_back(Datum::ofString(field.name));
        items.push_back(field.value);
    }
    return Datum::ofObject(std::move(className), std::move(keys), std::move(items));
}

/// A persistent id is `('storage', class, key, device, elements)`, and in the old format also a view or None.
struct PickledStorage {
    explicit PickledStorage(const Datum& id) : key(partAt(id.items(), 2).text()) {
        static const std::map<std::string_view, DType> dtypes{
            {"DoubleStorage", DType::Float64},
            {"FloatStorage", DType::Float32},
            {"HalfStorage", DType::Float16},
            {"BFloat16Storage", DType::BFloat16},
            {"LongStorage", DType::Int64},
            {"IntStorage", DType::Int32},
            {"ShortStorage", DType::Int16},
            {"CharStorage", DType::Int8},
            {"ByteStorage", DType::UInt8},
            {"BoolStorage", DType::Bool},
            {"ComplexDoubleStorage", DType::Complex128},
            {"ComplexFloatStorage", DType::Complex64},
            {"QInt8Storage", DType::Int8},
            {"QInt32Storage", DType::Int32},
            {"QUInt8Storage", DType::UInt8},
            {"QUInt4x2Storage", DType::UInt8},
            {"QUInt2x4Storage", DType::UInt8},
            {"UntypedStorage", DType::UInt8},
            {"_UntypedStorage", DType::UInt8},
        };
        className = lastName(partAt(id.items(), 1).text());
        if (!dtypes.contains(className)) {
            fail("the storage class '{}' is unknown", printable(className));
        }
        dtype = dtypes.at(className);
        length = bytesOf(partAt(id.items(), 4));
    }

    std::uint64_t bytesOf(const Datum& elements) const {
        return byteCount(dtype, elementCount(Sizes{elements.asInt()}));
    }

    std::string key;
    std::string className;
    DType dtype = DType::Unknown;
    std::uint64_t length = 0;
};

/// The old format also names each class of module by a persistent id, `('module', class, file, source)`.
bool namesModuleClass(const Datum& id) {
    return partAt(id.items(), 0).text() == "module";
}

Datum missingTensor(const Datum& dtype, const Datum& sizes, std::string reason) {
    Tensor tensor{parseDType(lastName(dtype.text())).value_or(DType::Unknown), sizes.asInts(),
                  MissingData{std::move(reason)}};
    std::ignore = tensor.elementCount();
    return Datum::ofTensor(std::move(tensor));
}

/// `conj()`, and the `imag` of that, only set a flag.
Tensor withFlagsApplied(Tensor tensor, const Datum& flags) {
    const auto has = [&](const char* name) { return std::ranges::count(flags.keys(), Datum::ofString(name)) > 0; };
    const bool negates = has("neg");
    const bool conjugates = has("conj") && isComplex(tensor.dtype);
    if (!negates && !conjugates) {
        return tensor;
    }
    if (!isComplex(tensor.dtype) && !(isFloat(tensor.dtype) && bitsPerElement(tensor.dtype) >= 16)) {
        return {tensor.dtype, tensor.sizes, MissingData{"it was saved as a negated view"}};
    }
    const std::size_t width = bitsPerElement(tensor.dtype) / (isComplex(tensor.dtype) ? 16 : 8);
    std::string bytes(tensor.loaded().bytes().view());
    for (std::size_t number = 0; number < bytes.size() / width; ++number) {
        if (negates != (conjugates && number % 2 == 1)) {
            bytes[(number + 1) * width - 1] ^= '\x80';
        }
    }
    return Tensor::fromBytes(tensor.dtype, tensor.sizes, Bytes::fromString(std::move(bytes))).loaded();
}

/// Nothing unless each position is listed at most once, and holds a number and not a block.
std::optional<Tensor> coordinateTensor(const Tensor& indices, const Tensor& values, const Sizes& sizes) {
    const std::int64_t rank = std::ssize(sizes);
    if (rank == 0 || indices.isMissing() || values.sizes.size() != 1 || indices.sizes != Sizes{rank, values.sizes[0]}) {
        return std::nullopt;
    }
    std::ignore = elementCount(sizes);
    const std::vector<std::int64_t> coordinates = toInts(indices);
    std::vector<std::int64_t> positions(values.sizes[0]);
    for (std::size_t i = 0; i < coordinates.size(); ++i) {
        const std::int64_t size = sizes[i / positions.size()];
        if (coordinates[i] < 0 || coordinates[i] >= size) {
            fail("a sparse tensor of shape {} has the index {}", sizesText(sizes), coordinates[i]);
        }
        std::int64_t& position = positions[i % positions.size()];
        position = position * size + coordinates[i];
    }
    const auto listed = std::make_shared<const Tensor>(tensorFromInts(DType::Int64, values.sizes, positions));
    std::ranges::sort(positions);
    if (std::ranges::adjacent_find(positions) != positions.end()) {
        return std::nullopt;
    }
    return Tensor{values.dtype, sizes, SparseData{std::make_shared<const Tensor>(values), listed}};
}

Datum sparseTensor(const std::string& layout, const std::vector<Datum>& parts) {
    if (layout != "torch.sparse_coo") {
        return objectWith(layout, {{"compressed_indices", partAt(parts, 0)},
                                   {"plain_indices", partAt(parts, 1)},
                                   {"values", partAt(parts, 2)},
                                   {"size", partAt(parts, 3)}});
    }
    const Sizes sizes = partAt(parts, 2).asInts();
    if (const auto tensor = coordinateTensor(parts[0].tensor(), parts[1].tensor(), sizes)) {
        return Datum::ofTensor(*tensor);
    }
    return objectWith(layout, {{"indices", parts[0]}, {"values", parts[1]}, {"size", parts[2]}});
}

/// The inner tensors of a wrapper are its attributes.
Datum subclassWithState(const Datum& tensor, const Datum& state) {
    const bool hasSlots = state.is(Datum::Kind::Tuple) && state.items().size() == 2;
    std::vector<Datum> keys;
    std::vector<Datum> items;
    for (const Datum& fields : hasSlots ? state.items() : std::vector{state}) {
        if (fields.is(Datum::Kind::Dict)) {
            keys.insert(keys.end(), fields.keys().begin(), fields.keys().end());
            items.insert(items.end(), fields.items().begin(), fields.items().end());
        }
    }
    return tensor.is(Datum::Kind::Object) && tensor.items().empty()
               ? Datum::ofObject(tensor.text(), std::move(keys), std::move(items))
               : tensor;
}

/// Nothing for the dtypes that hold objects, records or dates.
std::optional<Datum> pickledArray(const Datum& dtype, const Sizes& sizes, bool isFortran, const Datum& bytes) {
    if (!dtype.is(Datum::Kind::Symbol) || !bytes.is(Datum::Kind::String)) {
        return std::nullopt;
    }
    return Datum::ofTensor(numpyArray(dtype.text(), isFortran, sizes, Bytes::fromString(bytes.text())));
}

std::optional<Datum> numpyValue(const Call& call) {
    const std::string_view name = lastName(call.name);
    const auto argument = [&](std::size_t index) -> const Datum& { return partAt(call.arguments, index); };
    const auto state = [&](std::size_t index) -> const Datum& { return partAt(call.state.items(), index); };
    if (name == "dtype" && isAmong(argument(0).text(), "b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16")) {
        return Datum::ofSymbol(state(1).text() + argument(0).text());
    }
    if (name == "_reconstruct" && argument(0) == Datum::ofSymbol("numpy.ndarray")) {
        return pickledArray(state(2), state(1).asInts(), state(3).asBool(), state(4));
    }
    if (name == "_frombuffer" && call.arguments.size() == 4) {
        return pickledArray(argument(1), argument(2).asInts(), argument(3) == Datum::ofString("F"), argument(0));
    }
    return name == "scalar" ? pickledArray(argument(0), {}, false, argument(1)) : std::nullopt;
}

class TorchObjects {
public:
    TorchObjects(const StorageFinder& storageOf, std::uint64_t fileBytes) : storageOf_(storageOf), views_(fileBytes) {}

    std::optional<Datum> resultOf(const Call& call) {
        if (call.name.starts_with("numpy.")) {
            return numpyValue(call);
        }
        const auto argument = [&](std::size_t index) -> const Datum& { return partAt(call.arguments, index); };
        if (isAmong(call.name, "torch._tensor._rebuild_from_type torch._tensor._rebuild_from_type_v2 "
                               "torch.tensor._rebuild_from_type")) {
            const std::optional<Datum> tensor = resultOf({argument(0).text(), argument(2).items()});
            return tensor ? std::optional(subclassWithState(*tensor, argument(3))) : std::nullopt;
        }
        if (call.name.starts_with("torch._utils._rebuild_")) {
            return rebuilt(call.name.substr(call.name.find("_rebuild_")), call.arguments);
        }
        if (call.name == "torch.Size" || call.name.starts_with("torch.jit._pickle.") ||
            (call.name == "torch.nn.parameter.Parameter" && !call.arguments.empty())) {
            return argument(0);
        }
        if (call.name == "torch.serialization._get_layout") {
            return Datum::ofSymbol(argument(0).text());
        }
        if (call.name == "torch.device") {
            const bool hasIndex = call.arguments.size() > 1;
            return Datum::ofSymbol(argument(0).text() + (hasIndex ? ':' + datumText(argument(1)) : ""));
        }
        return std::nullopt;
    }

private:
    std::optional<Datum> rebuilt(std::string_view function, const std::vector<Datum>& arguments) {
        const auto argument = [&](std::size_t index) -> const Datum& { return partAt(arguments, index); };
        const auto flagged = [&](Tensor tensor, std::size_t index) {
            const bool hasFlags = index < arguments.size() && !arguments[index].isNone();
            views_.countCopy(hasFlags ? tensor.byteCount() : 0);
            return Datum::ofTensor(hasFlags ? withFlagsApplied(std::move(tensor), arguments[index]) : tensor);
        };
        if (function == "_rebuild_tensor" || function == "_rebuild_tensor_v2") {
            return flagged(view(arguments, PickledStorage(argument(0)).dtype), 6);
        }
        if (function == "_rebuild_tensor_v3") {
            const std::string_view name = lastName(argument(6).text());
            if (name == "float4_e2m1fn_x2" && !argument(2).items().empty()) {
                Tensor pairs = view(arguments, DType::UInt8);
                pairs.dtype = DType::Float4E2M1;
                pairs.sizes.back() *= 2;
                return Datum::ofTensor(std::move(pairs));
            }
            const std::optional<DType> dtype = parseDType(name);
            return dtype && bitsPerElement(*dtype) >= 8
                       ? flagged(view(arguments, *dtype), 7)
                       : missingTensor(argument(6), argument(2), fmt::format("{} cannot be read", printable(name)));
        }
        if (function == "_rebuild_parameter" || function == "_rebuild_parameter_with_state") {
            return argument(0);
        }
        if (isAmong(function, "_rebuild_device_tensor_from_cpu_tensor _rebuild_device_tensor_from_numpy")) {
            const Tensor& tensor = argument(0).tensor();
            const DType dtype = parseDType(lastName(argument(1).text())).value_or(tensor.dtype);
            views_.countCopy(dtype == tensor.dtype ? 0 : byteCount(dtype, tensor.elementCount()));
            return dtype == tensor.dtype ? argument(0) : Datum::ofTensor(castTensor(tensor, dtype));
        }
        if (function == "_rebuild_meta_tensor_no_storage") {
            return missingTensor(argument(0), argument(1), "it was saved from the meta device, which has no numbers");
        }
        if (function == "_rebuild_wrapper_subclass") {
            return objectWith(argument(0).text(), {});
        }
        if (function == "_rebuild_sparse_tensor") {
            views_.countCopy(2 * byteCount(DType::Int64, partAt(argument(1).items(), 0).tensor().elementCount()));
            return sparseTensor(argument(0).text(), argument(1).items());
        }
        return function == "_rebuild_qtensor" ? std::optional(quantizedTensor(arguments)) : std::nullopt;
    }

    /// The arguments begin with a storage, an offset, sizes and strides.
    Tensor view(const std::vector<Datum>& arguments, DType dtype) {
        const Datum& id = partAt(arguments, 0);
        const PickledStorage storage(id);
        ByteRange bytes = storageOf_(storage.key);
        if (id.items().size() > 5 && !id.items()[5].isNone()) {
            const std::vector<Datum>& window = id.items()[5].items();
            bytes = bytes.part(storage.bytesOf(partAt(window, 1)), storage.bytesOf(partAt(window, 2)));
        }
        return views_.view(bytes, dtype, partAt(arguments, 1).asInt(), partAt(arguments, 2).asInts(),
                           partAt(arguments, 3).asInts());
    }

    Datum quantizedTensor(const std::vector<Datum>& arguments) {
        const std::vector<Datum>& scheme = partAt(arguments, 4).items();
        const PickledStorage storage(arguments[0]);
        const Datum integers =
            isAmong(storage.className, "QUInt4x2Storage QUInt2x4Storage")
                ? missingTensor(Datum::ofSymbol("uint8"), arguments[2], "its integers are packed, several in a byte")
                : Datum::ofTensor(view(arguments, storage.dtype));
        const std::string& name = partAt(scheme, 0).text();
        if (scheme.size() > 3) {
            return objectWith(
                name, {{"int_repr", integers}, {"scale", scheme[1]}, {"zero_point", scheme[2]}, {"axis", scheme[3]}});
        }
        return objectWith(name,
                          {{"int_repr", integers}, {"scale", partAt(scheme, 1)}, {"zero_point", partAt(scheme, 2)}});
    }

    const StorageFinder& storageOf_;
    StridedReader views_;
};

} // namespace

Datum torchObjectsOf(const Pickle& pickle, const StorageFinder& storageOf, std::uint64_t fileBytes) {
    TorchObjects objects(storageOf, fileBytes);
    return pickle.value(
        {.ofPersistent = [](const Datum& id) { return namesModuleClass(id) ? partAt(id.items(), 1) : id; },
         .ofCall = [&](const Call& call) { return objects.resultOf(call); }});
}

std::map<std::string, std::uint64_t> storageLengthsOf(const Pickle& pickle) {
    std::map<std::string, std::uint64_t> lengths;
    const auto note = [&](const Datum& id) {
        if (!namesModuleClass(id)) {
            const PickledStorage storage(id);
            lengths.emplace(storage.key, storage.length);
        }
        return Datum();
    };
    pickle.value({.ofPersistent = note});
    return lengths;
}

} // namespace graphloupe
