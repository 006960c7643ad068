#include "core/dialects/aten/kernels/conversion.h"

#include "core/base/error.h"
#include "core/dialects/aten/kernels/tensor_layout.h"
#include "core/dialects/aten/kernels/vmap.h"
#include "core/dialects/aten/schemas/torch_encoding.h"
#include "core/formats/torch_export/enumerators.h"
#include "core/ir/elements.h"
#include "core/ir/wire.h"
#include "core/run/warm_up.h"

namespace graphloupe::libtorch {
namespace {

using Kind = Type::Kind;

constexpr int deepestNesting = 100;
constexpr std::string_view complexClass = "complex";
/// The one field of an object of a class built into libtorch, such as the packed weights of a quantized layer.
constexpr std::string_view packedField = "state";

constexpr std::pair<DType, at::ScalarType> dtypes[] = {
    {DType::Float32, at::kFloat},
    {DType::Float64, at::kDouble},
    {DType::Float16, at::kHalf},
    {DType::BFloat16, at::kBFloat16},
    {DType::Int64, at::kLong},
    {DType::Int32, at::kInt},
    {DType::Int16, at::kShort},
    {DType::Int8, at::kChar},
    {DType::UInt64, at::kUInt64},
    {DType::UInt32, at::kUInt32},
    {DType::UInt16, at::kUInt16},
    {DType::UInt8, at::kByte},
    {DType::Bool, at::kBool},
    {DType::Complex64, at::kComplexFloat},
    {DType::Complex128, at::kComplexDouble},
    {DType::Float8E4M3FN, at::kFloat8_e4m3fn},
    {DType::Float8E4M3FNUZ, at::kFloat8_e4m3fnuz},
    {DType::Float8E5M2, at::kFloat8_e5m2},
    {DType::Float8E5M2FNUZ, at::kFloat8_e5m2fnuz},
    {DType::Float8E8M0, at::kFloat8_e8m0fnu},
};

TorchEncoding quantizationOf(const at::Tensor& tensor) {
    if (tensor.qscheme() == at::kPerTensorAffine) {
        return {{tensor.q_scale()}, {tensor.q_zero_point()}, std::nullopt};
    }
    return {toDoubles(snapshot(tensor.q_per_channel_scales())), toInts(snapshot(tensor.q_per_channel_zero_points())),
            tensor.q_per_channel_axis()};
}

Tensor encoded(const at::Tensor& elements, const TorchEncoding& encoding) {
    WireWriter wire;
    wire(encoding);
    Tensor tensor = snapshot(elements);
    tensor.residue = TorchEncoding::mark + wire.take();
    return tensor;
}

/// What a storage points into while datums may show the same memory.
struct SharedMemory {
    Bytes bytes;
    bool writable = false;
};

void releaseShared(void* memory) {
    delete static_cast<SharedMemory*>(memory);
}

c10::DataPtr pointerTo(SharedMemory memory) {
    void* data = const_cast<std::byte*>(memory.bytes.data());
    return {data, new SharedMemory(std::move(memory)), releaseShared, at::kCPU};
}

const SharedMemory* sharedMemoryOf(const c10::Storage& storage) {
    return storage.data_ptr().cast_context<SharedMemory>(releaseShared);
}

Bytes share(const c10::Storage& storage) {
    if (!sharedMemoryOf(storage)) {
        const auto owner = std::make_shared<c10::DataPtr>(storage.set_data_ptr({nullptr, at::kCPU}));
        storage.set_data_ptr_noswap(
            pointerTo({{owner, {static_cast<const std::byte*>(owner->get()), storage.nbytes()}}, true}));
    }
    return sharedMemoryOf(storage)->bytes;
}

at::Tensor plainTensor(const Tensor& stored) {
    const at::ScalarType type = requireScalarType(stored.dtype);
    const Bytes bytes = stored.loaded().bytes();
    c10::Storage storage(c10::Storage::use_byte_size_t(), bytes.size(), pointerTo({bytes}), c10::GetCPUAllocator(),
                         true);
    at::Tensor tensor = at::detail::make_tensor<c10::TensorImpl>(std::move(storage), c10::DispatchKey::CPU,
                                                                 c10::scalarTypeToTypeMeta(type));
    tensor.unsafeGetTensorImpl()->set_sizes_contiguous(stored.sizes);
    return tensor;
}

at::Tensor rowMajorCopy(const at::Tensor& tensor) {
    // PyTorch makes no such copy, so a profile must not charge it to the view.
    const WarmUp copying;
    return tensor.detach().clone(at::MemoryFormat::Contiguous);
}

class DatumMaker {
public:
    explicit DatumMaker(const TensorReader& readTensor) : readTensor_(readTensor) {}

    Datum operator()(const IValue& value) {
        if (++depth_ > deepestNesting) {
            fail("a value contains itself, or is nested more than {} deep", deepestNesting);
        }
        Datum datum = value.isPtrType() ? compound(value) : scalar(value);
        --depth_;
        return datum;
    }

private:
    static Datum scalar(const IValue& value) {
        if (value.isBool()) {
            return Datum::ofBool(value.toBool());
        }
        if (value.isInt()) {
            return Datum::ofInt(value.toInt());
        }
        if (value.isDouble()) {
            return Datum::ofFloat(value.toDouble());
        }
        return value.isDevice() ? Datum::ofString(value.toDevice().str()) : Datum();
    }

    Datum compound(const IValue& value) {
        if (value.isTensor()) {
            return Datum::ofTensor(readTensor_(withBatchAxes(value.toTensor())));
        }
        if (value.isString()) {
            return Datum::ofString(value.toStringRef());
        }
        if (value.isList()) {
            return Datum::ofList(each(value.toListRef()), typeOf(*value.toList().elementType()));
        }
        if (value.isTuple()) {
            return Datum::ofTuple(each(value.toTupleRef().elements()));
        }
        if (value.isGenericDict()) {
            std::vector<Datum> keys;
            std::vector<Datum> items;
            for (const auto& entry : value.toGenericDict()) {
                keys.push_back((*this)(entry.key()));
                items.push_back((*this)(entry.value()));
            }
            return Datum::ofDict(std::move(keys), std::move(items));
        }
        if (value.isEnum()) {
            const auto& member = *value.toEnumHolder();
            return object(member.type()->str(), {"name", "value"}, {member.name(), member.value()});
        }
        if (value.isComplexDouble()) {
            const auto number = value.toComplexDouble();
            return object(std::string(complexClass), {"real", "imag"}, {number.real(), number.imag()});
        }
        return value.isObject() ? instance(value) : Datum::ofSymbol(value.tagKind());
    }

    Datum instance(const IValue& value) {
        const c10::ClassType& type = *value.toObjectRef().type();
        if (value.isCustomClass()) {
            jit::Function* getState = type.findMethod("__getstate__");
            return getState ? object(type.str(), {std::string(packedField)}, {(*getState)({value})})
                            : object(type.str(), {}, {});
        }
        std::vector<std::string> names;
        for (std::size_t slot = 0; slot < value.toObjectRef().slots().size(); ++slot) {
            names.push_back(type.getAttributeName(slot));
        }
        return object(type.str(), names, value.toObjectRef().slots());
    }

    Datum object(std::string className, const std::vector<std::string>& names, const std::vector<IValue>& fields) {
        return Datum::ofObject(std::move(className), c10::fmap(names, Datum::ofString), each(fields));
    }

    std::vector<Datum> each(c10::ArrayRef<IValue> values) { return c10::fmap(values, std::ref(*this)); }

    const TensorReader& readTensor_;
    int depth_ = 0;
};

const Type& itemOf(const Type& type, std::size_t index) {
    static const Type unknown;
    return index < type.items.size() ? type.items[index] : unknown;
}

std::vector<IValue> toIValues(const std::vector<Datum>& data, const Type& declared, const TensorMaker& makeTensor) {
    return c10::fmap(data, [&](const Datum& datum) { return toIValue(datum, declared, makeTensor); });
}

IValue toObject(const Datum& datum, const TensorMaker& makeTensor) {
    const std::vector<IValue> fields = toIValues(datum.items(), {}, makeTensor);
    if (datum.text() == complexClass && fields.size() == 2) {
        return c10::complex<double>(fields[0].toDouble(), fields[1].toDouble());
    }
    if (const c10::ClassTypePtr builtIn = ::torch::getCustomClass(datum.text()); builtIn && fields.size() == 1) {
        return jit::ObjLoaderFunc({nullptr, builtIn}, fields[0]);
    }
    IValue object = makeObject(datum.text());
    for (std::size_t i = 0; i < fields.size(); ++i) {
        setField(object.toObjectRef(), datum.keys()[i].text(), fields[i]);
    }
    return object;
}

c10::TypePtr commonType(const std::vector<IValue>& values) {
    c10::TypePtr common;
    for (const IValue& value : values) {
        const c10::TypePtr type = value.isTensor() ? c10::TensorType::get() : c10::unshapedType(value.type());
        common = common ? c10::unifyTypes(common, type).value_or(c10::AnyType::get()) : type;
    }
    return common ? common : c10::AnyType::get();
}

Type tensorTypeOf(const c10::TensorType& type) {
    Type result = Type::tensor(type.scalarType() ? dtypeOf(*type.scalarType()) : DType::Unknown);
    if (const auto sizes = type.sizes().sizes()) {
        result.shape = c10::fmap(*sizes, [](std::optional<std::int64_t> size) { return Dim{size.value_or(-1)}; });
    }
    return result;
}

} // namespace

std::optional<at::ScalarType> scalarTypeOf(DType dtype) {
    const auto* found = std::ranges::find(dtypes, dtype, &std::pair<DType, at::ScalarType>::first);
    return found == std::end(dtypes) ? std::nullopt : std::optional(found->second);
}

at::ScalarType requireScalarType(DType dtype) {
    const std::optional<at::ScalarType> type = scalarTypeOf(dtype);
    if (!type) {
        fail("libtorch has no tensors of {}", dtypeName(dtype));
    }
    return *type;
}

DType dtypeOf(at::ScalarType type) {
    const auto* found = std::ranges::find(dtypes, type, &std::pair<DType, at::ScalarType>::second);
    return found == std::end(dtypes) ? DType::Unknown : found->first;
}

Type typeOf(const c10::Type& type) {
    const auto container = [&](Kind kind) {
        return Type::of(kind, c10::fmap(type.containedTypes(), [](const c10::TypePtr& item) { return typeOf(*item); }));
    };
    switch (type.kind()) {
    case c10::TypeKind::TensorType: return tensorTypeOf(type.expectRef<c10::TensorType>());
    case c10::TypeKind::IntType: return Type::of(Kind::Int);
    case c10::TypeKind::FloatType: return Type::of(Kind::Float);
    case c10::TypeKind::BoolType: return Type::of(Kind::Bool);
    case c10::TypeKind::StringType: return Type::of(Kind::String);
    case c10::TypeKind::NoneType: return Type::of(Kind::None);
    case c10::TypeKind::AnyType: return {};
    case c10::TypeKind::ListType: return container(Kind::List);
    case c10::TypeKind::DictType: return container(Kind::Dict);
    case c10::TypeKind::OptionalType:
        return Type::of(Kind::Optional, {typeOf(*type.expectRef<c10::OptionalType>().getElementType())});
    // A forked call runs at once.
    case c10::TypeKind::FutureType: return typeOf(*type.containedType(0));
    case c10::TypeKind::TupleType: {
        Type tuple = container(Kind::Tuple);
        tuple.spelling = type.expectRef<c10::TupleType>().name() ? type.str() : "";
        return tuple;
    }
    default: return {.kind = Kind::Other, .spelling = type.str()};
    }
}

c10::TypePtr torchTypeOf(const Type& type, const NamedTypes& named) {
    if (const auto found = named.find(type.spelling); found != named.end()) {
        return found->second;
    }
    const auto items = c10::fmap(type.items, [&](const Type& item) { return torchTypeOf(item, named); });
    const bool complete = std::ranges::all_of(items, [](const c10::TypePtr& item) { return bool(item); });
    const auto has = [&](std::size_t count) { return complete && items.size() == count; };
    switch (type.kind) {
    case Kind::Tensor: return c10::TensorType::get();
    case Kind::Int: return c10::IntType::get();
    case Kind::Float: return c10::FloatType::get();
    case Kind::Bool: return c10::BoolType::get();
    case Kind::String: return c10::StringType::get();
    case Kind::None: return c10::NoneType::get();
    case Kind::List: return has(1) ? c10::ListType::create(items[0]) : nullptr;
    case Kind::Optional: return has(1) ? c10::OptionalType::create(items[0]) : nullptr;
    case Kind::Dict: return has(2) ? c10::DictType::create(items[0], items[1]) : nullptr;
    case Kind::Tuple: return complete ? c10::TupleType::create(items) : nullptr;
    default: return nullptr;
    }
}

Tensor snapshot(const at::Tensor& tensor) {
    if (tensor.is_nested()) {
        return snapshot(tensor.to_padded_tensor(0));
    }
    if (tensor.is_quantized()) {
        return encoded(tensor.int_repr(), quantizationOf(tensor));
    }
    if (tensor.layout() != at::kStrided) {
        return tensor.is_mkldnn() ? snapshot(tensor.to_dense()) : encoded(tensor.to_dense(), {});
    }
    const DType dtype = dtypeOf(tensor.scalar_type());
    if (dtype == DType::Unknown) {
        fail("tensors of {} are not supported", c10::toString(tensor.scalar_type()));
    }
    if (tensor.is_meta()) {
        return {dtype, tensor.sizes().vec(), MissingData{"it is on the meta device"}};
    }
    // A small view would keep all of its storage alive, and have that copied at each write through another view.
    const bool shares = tensor.is_contiguous() && !tensor.is_conj() && !tensor.is_neg() && !tensor._is_zerotensor() &&
                        tensor.nbytes() > 0 && tensor.nbytes() * 2 > tensor.storage().nbytes();
    const at::Tensor dense = shares ? tensor : rowMajorCopy(tensor);
    const std::size_t offset = dense.storage_offset() * dense.itemsize();
    if (offset + dense.nbytes() > dense.storage().nbytes()) {
        fail("a tensor of {} reaches beyond its storage", sizesText(tensor.sizes()));
    }
    Tensor result =
        Tensor::fromBytes(dtype, tensor.sizes().vec(), share(dense.storage()).slice(offset, dense.nbytes()));
    // For when it is folded or frozen into a constant.
    if (!tensor.is_contiguous() && tensor.is_non_overlapping_and_dense() && isStrided(tensor)) {
        result.residue = residueOf(layoutOf(tensor));
    }
    return result;
}

void prepareToWrite(const at::Tensor& tensor) {
    if (!tensor.defined() || !tensor.has_storage()) {
        return;
    }
    const SharedMemory* memory = sharedMemoryOf(tensor.storage());
    if (memory && (!memory->writable || memory->bytes.owner.use_count() > 1)) {
        const WarmUp copying;
        tensor.storage().set_data_ptr_noswap(c10::GetCPUAllocator()->clone(memory->bytes.data(), memory->bytes.size()));
    }
}

Datum toDatum(const IValue& value, const TensorReader& readTensor) {
    return DatumMaker(readTensor)(value);
}

at::Tensor toTorch(const Tensor& stored) {
    at::Tensor tensor = plainTensor(stored);
    if (std::optional<TensorLayout> layout = layoutOf(stored)) {
        const bool isRowMajor = layout->storage.empty() && std::ranges::equal(layout->strides, tensor.strides());
        return isRowMajor ? tensor : laidOut(tensor, std::move(*layout));
    }
    const std::optional<TorchEncoding> encoding = torchEncodingOf(stored);
    if (!encoding) {
        return tensor;
    }
    if (encoding->scales.empty()) {
        return tensor.to_sparse();
    }
    if (!encoding->channelAxis) {
        return at::_make_per_tensor_quantized_tensor(tensor, encoding->scales[0], encoding->zeroPoints[0]);
    }
    const Sizes channels{std::ssize(encoding->scales)};
    return at::_make_per_channel_quantized_tensor(
        tensor, plainTensor(tensorFromDoubles(DType::Float64, channels, encoding->scales)),
        plainTensor(tensorFromInts(DType::Int64, channels, encoding->zeroPoints)), *encoding->channelAxis);
}

IValue toIValue(const Datum& datum, const Type& declared, const TensorMaker& makeTensor) {
    if (declared.kind == Kind::Optional) {
        return toIValue(datum, itemOf(declared, 0), makeTensor);
    }
    switch (datum.kind()) {
    case Datum::Kind::None: return {};
    case Datum::Kind::Bool: return datum.asBool();
    case Datum::Kind::Int:
        return declared.kind == Kind::Float  ? IValue(datum.asFloat())
               : declared.kind == Kind::Bool ? IValue(datum.asBool())
                                             : IValue(datum.asInt());
    case Datum::Kind::Float: return datum.asFloat();
    case Datum::Kind::String:
    case Datum::Kind::Symbol:
        if (const std::optional<std::int64_t> code = fx::enumeratorCode(datum)) {
            return *code;
        }
        return declared.spelling.ends_with("Device") ? IValue(c10::Device(datum.text())) : IValue(datum.text());
    case Datum::Kind::Tensor: return makeTensor(datum.tensor());
    case Datum::Kind::List: {
        const Type& item = declared.kind == Kind::List ? itemOf(declared, 0) : datum.itemType();
        return makeList(toIValues(datum.items(), item, makeTensor), torchTypeOf(item));
    }
    case Datum::Kind::Tuple: {
        std::vector<IValue> items;
        for (const Datum& item : datum.items()) {
            items.push_back(toIValue(item, itemOf(declared, items.size()), makeTensor));
        }
        return c10::ivalue::Tuple::create(std::move(items));
    }
    case Datum::Kind::Dict:
        return makeDict(toIValues(datum.keys(), itemOf(declared, 0), makeTensor),
                        toIValues(datum.items(), itemOf(declared, 1), makeTensor), declared);
    case Datum::Kind::Object: return toObject(datum, makeTensor);
    default: fail("libtorch has no value like {}", datumText(datum));
    }
}

IValue makeList(const std::vector<IValue>& items, c10::TypePtr itemType) {
    c10::impl::GenericList list(itemType ? std::move(itemType) : commonType(items));
    list.reserve(items.size());
    for (const IValue& item : items) {
        list.push_back(item);
    }
    return list;
}

IValue makeDict(const std::vector<IValue>& keys, const std::vector<IValue>& items, const Type& declared) {
    const c10::TypePtr keyType = torchTypeOf(itemOf(declared, 0));
    const c10::TypePtr itemType = torchTypeOf(itemOf(declared, 1));
    c10::impl::GenericDict dict(keyType ? keyType : commonType(keys), itemType ? itemType : commonType(items));
    for (std::size_t i = 0; i < keys.size(); ++i) {
        dict.insert_or_assign(keys[i], items.at(i));
    }
    return dict;
}

IValue makeObject(const std::string& className) {
    const c10::ClassTypePtr type =
        c10::ClassType::create(c10::QualifiedName(className.empty() ? "object" : className), {});
    return c10::ivalue::Object::create(c10::StrongTypePtr(nullptr, type), 0);
}

void setField(c10::ivalue::Object& object, const std::string& name, IValue value) {
    const c10::ClassTypePtr type = object.type();
    const std::optional<std::size_t> slot = type->findAttributeSlot(name);
    // Nothing checks a field against the type that is given here.
    object.setSlot(slot ? *slot : type->addAttribute(name, c10::NoneType::get()), std::move(value));
}

} // namespace graphloupe::libtorch
