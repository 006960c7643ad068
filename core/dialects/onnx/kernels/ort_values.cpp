#include "core/dialects/onnx/kernels/ort_values.h"

#include "core/base/error.h"
#include "core/formats/tensor_files/tensor_files.h"
#include "core/ir/elements.h"

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

namespace graphloupe {
namespace {

/// ONNX Runtime takes ONNX's numbers for dtypes, but answers with its own, which skip float8_e8m0.
DType dtypeOf(ONNXTensorElementDataType element) {
    return element == ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT2  ? DType::UInt2
           : element == ONNX_TENSOR_ELEMENT_DATA_TYPE_INT2 ? DType::Int2
                                                           : static_cast<DType>(element);
}

Tensor scalarTensor(const Datum& datum) {
    const std::optional<Tensor> tensor = asTensor(datum);
    if (!tensor) {
        fail("ONNX operators take no value of type {}", typeText(datum.type()));
    }
    return *tensor;
}

/// ONNX's maps hold float32 unless they say otherwise, and a plain number does not.
DType columnDType(const std::vector<Datum>& items) {
    return items.empty() || items[0].is(Datum::Kind::Float) ? DType::Float32 : scalarTensor(items[0]).dtype;
}

Tensor column(const std::vector<Datum>& items) {
    const DType dtype = columnDType(items);
    std::vector<std::string> strings;
    std::string bytes;
    for (const Datum& item : items) {
        const Tensor tensor = castTensor(scalarTensor(item), dtype);
        if (tensor.elementCount() != 1) {
            fail("ONNX Runtime's maps hold only scalars, not {}", typeText(tensor.type()));
        }
        dtype == DType::String ? strings.push_back(tensor.strings()[0]) : void(bytes += tensor.bytes().view());
    }
    const Sizes sizes{std::ssize(items)};
    return dtype == DType::String ? Tensor::fromStrings(sizes, std::move(strings))
                                  : Tensor::fromBytes(dtype, sizes, Bytes::fromString(std::move(bytes)));
}

OrtValuePtr copyToOrt(const Tensor& tensor) {
    Ort::Value value =
        Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), tensor.sizes.data(), tensor.sizes.size(),
                                 static_cast<ONNXTensorElementDataType>(tensor.dtype));
    if (tensor.dtype == DType::String) {
        for (std::size_t index = 0; index < tensor.strings().size(); ++index) {
            const std::string& text = tensor.strings()[index];
            std::ranges::copy(text, value.GetResizedStringTensorElementBuffer(index, text.size()));
        }
    } else {
        std::ranges::copy(tensor.bytes().span, static_cast<std::byte*>(value.GetTensorMutableRawData()));
    }
    return OrtValuePtr(value.release());
}

OrtValuePtr viewInOrt(const Tensor& tensor) {
    static const Ort::MemoryInfo memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
    if (tensor.dtype == DType::String || tensor.bytes().size() == 0) {
        return copyToOrt(tensor);
    }
    OrtValue* value = nullptr;
    // ONNX Runtime does not write to what it is fed.
    Ort::ThrowOnError(Ort::GetApi().CreateTensorWithDataAsOrtValue(
        memory, const_cast<std::byte*>(tensor.bytes().data()), tensor.bytes().size(), tensor.sizes.data(),
        tensor.sizes.size(), static_cast<ONNXTensorElementDataType>(tensor.dtype), &value));
    return OrtValuePtr(value);
}

OrtValuePtr containerOf(const std::vector<OrtValuePtr>& parts, ONNXType type) {
    if (parts.empty()) {
        fail("ONNX Runtime cannot be given an empty sequence");
    }
    std::vector<const OrtValue*> pointers;
    for (const OrtValuePtr& part : parts) {
        pointers.push_back(part.get());
    }
    OrtValue* value = nullptr;
    Ort::ThrowOnError(Ort::GetApi().CreateValue(pointers.data(), pointers.size(), type, &value));
    return OrtValuePtr(value);
}

Tensor tensorFromOrt(OrtValuePtr owned) {
    ONNXTensorElementDataType element{};
    const std::int64_t* dims = nullptr;
    std::size_t rank = 0;
    Ort::ThrowOnError(Ort::GetApi().GetTensorElementTypeAndShapeDataReference(owned.get(), &element, &dims, &rank));
    const DType dtype = dtypeOf(element);
    Sizes sizes(dims, dims + rank);
    const std::int64_t count = elementCount(sizes);
    const Ort::ConstValue value(owned.get());
    if (dtype == DType::String) {
        std::vector<std::string> strings;
        for (std::int64_t index = 0; index < count; ++index) {
            strings.push_back(value.GetStringTensorElement(index));
        }
        return Tensor::fromStrings(std::move(sizes), std::move(strings));
    }
    const std::span bytes(static_cast<const std::byte*>(value.GetTensorRawData()), byteCount(dtype, count));
    // The value around a few numbers takes several hundred bytes, and a loop may keep 100,000 of them.
    using Few = std::array<std::int64_t, 4>;
    if (!bytes.empty() && bytes.size() <= sizeof(Few)) {
        const auto few = std::make_shared<Few>();
        const std::span copy = std::as_writable_bytes(std::span(*few)).first(bytes.size());
        std::ranges::copy(bytes, copy.begin());
        return {dtype, std::move(sizes), Bytes{few, copy}};
    }
    return {dtype, std::move(sizes), Bytes{std::shared_ptr<OrtValue>(std::move(owned)), bytes}};
}

std::vector<Datum> scalarsOf(const Tensor& tensor) {
    std::vector<Datum> items;
    if (tensor.dtype == DType::String) {
        std::ranges::transform(tensor.strings(), std::back_inserter(items), Datum::ofString);
        return items;
    }
    for (std::int64_t index = 0; index < tensor.elementCount(); ++index) {
        Tensor scalar = tensor.loadedRange(index, 1);
        scalar.sizes.clear();
        items.push_back(Datum::ofTensor(std::move(scalar)));
    }
    return items;
}

} // namespace

void OrtValueDeleter::operator()(OrtValue* value) const {
    Ort::GetApi().ReleaseValue(value);
}

Type ortTypeOf(const Datum& datum) {
    switch (datum.kind()) {
    case Datum::Kind::None: return Type::of(Type::Kind::None);
    case Datum::Kind::List: {
        const std::span<const Datum> items = datum.itemsInPlace();
        return Type::of(Type::Kind::List, {items.empty() ? Type::tensor(datum.itemType().dtype) : ortTypeOf(items[0])});
    }
    case Datum::Kind::Dict:
        return Type::of(Type::Kind::Dict,
                        {Type::tensor(datum.keys().empty() ? DType::Int64 : columnDType(datum.keys())),
                         Type::tensor(columnDType(datum.items()))});
    default: return Type::tensor(scalarTensor(datum).dtype);
    }
}

OrtValuePtr toOrt(const Datum& datum) {
    std::vector<OrtValuePtr> parts;
    switch (datum.kind()) {
    case Datum::Kind::Tensor: return viewInOrt(datum.tensor());
    case Datum::Kind::List:
        std::ranges::transform(datum.itemsInPlace(), std::back_inserter(parts), toOrt);
        return containerOf(parts, ONNX_TYPE_SEQUENCE);
    case Datum::Kind::Dict:
        parts.push_back(copyToOrt(datum.keys().empty() ? tensorFromInts(DType::Int64, {0}, {}) : column(datum.keys())));
        parts.push_back(copyToOrt(column(datum.items())));
        return containerOf(parts, ONNX_TYPE_MAP);
    default: return copyToOrt(scalarTensor(datum));
    }
}

Datum fromOrt(OrtValuePtr owned) {
    const Ort::ConstValue value(owned.get());
    if (!owned || !value.HasValue()) {
        return {};
    }
    if (value.IsTensor()) {
        return Datum::ofTensor(tensorFromOrt(std::move(owned)));
    }
    const auto part = [&](std::size_t index) {
        return OrtValuePtr(value.GetValue(static_cast<int>(index), Ort::AllocatorWithDefaultOptions()).release());
    };
    ONNXType type{};
    Ort::ThrowOnError(Ort::GetApi().GetValueType(owned.get(), &type));
    if (type == ONNX_TYPE_MAP) {
        const Tensor keys = tensorFromOrt(part(0));
        return Datum::ofDict(keys.dtype == DType::String ? scalarsOf(keys) : Datum::ofInts(toInts(keys)).items(),
                             scalarsOf(tensorFromOrt(part(1))));
    }
    if (type != ONNX_TYPE_SEQUENCE) {
        fail("ONNX Runtime gave a sparse or opaque value, which cannot be shown");
    }
    std::vector<Datum> items;
    while (items.size() < value.GetCount()) {
        items.push_back(fromOrt(part(items.size())));
    }
    return Datum::ofList(std::move(items));
}

} // namespace graphloupe
