#include "core/dialects/aten/kernels/tensor_layout.h"

#include "core/dialects/aten/kernels/conversion.h"
#include "core/formats/torch_archive/archive_model.h"

#include <ATen/EmptyTensor.h>
#include <c10/util/strides.h>

namespace graphloupe::libtorch {
namespace {

/// Whether two positions may be one element, as in an expanded tensor.
bool mayOverlap(const TensorLayout& layout) {
    std::multimap<std::int64_t, std::int64_t> sizesByStride;
    for (std::size_t axis = 0; axis < layout.sizes.size(); ++axis) {
        sizesByStride.emplace(layout.strides[axis], layout.sizes[axis]);
    }
    std::int64_t last = 0;
    for (const auto& [stride, size] : sizesByStride) {
        if (size > 1 && stride <= last) {
            return true;
        }
        last += stride * (size - 1);
    }
    return false;
}

} // namespace

bool isStrided(const at::Tensor& tensor) {
    return tensor.defined() && !tensor.is_nested() && tensor.layout() == at::kStrided && !tensor.is_quantized() &&
           !tensor.is_meta() && tensor.has_storage() && tensor.numel() > 0;
}

bool hasDefaultStrides(const at::Tensor& tensor) {
    return tensor.strides() == c10::IntArrayRef(c10::contiguous_strides(tensor.sizes()));
}

TensorLayout layoutOf(const at::Tensor& tensor) {
    return {dtypeOf(tensor.scalar_type()), tensor.sizes().vec(), tensor.strides().vec(), tensor.storage_offset(),
            tensor.storage().nbytes()};
}

Datum inOriginalLayout(const Value& constant) {
    const Datum& datum = *constant.constant;
    const std::string original = weightNoteOf(constant).layout;
    if (!datum.isTensor() || original.empty() || datum.tensor().residue == original) {
        return datum;
    }
    Tensor tensor = datum.tensor();
    tensor.residue = original;
    const std::optional<TensorLayout> layout = layoutOf(tensor);
    return layout && !mayOverlap(*layout) ? Datum::ofTensor(std::move(tensor)) : datum;
}

c10::Storage makeStorage(const TensorLayout& layout) {
    c10::Storage storage(c10::Storage::use_byte_size_t(), layout.storageSize, c10::GetCPUAllocator(), true);
    auto* bytes = static_cast<char*>(storage.mutable_data());
    std::fill(std::ranges::copy(layout.storage, bytes).out, bytes + layout.storageSize, 0);
    return storage;
}

at::Tensor viewOf(const c10::Storage& storage, const TensorLayout& layout) {
    const at::Tensor tensor = at::detail::make_tensor<c10::TensorImpl>(
        c10::Storage(storage), c10::DispatchKey::CPU, c10::scalarTypeToTypeMeta(requireScalarType(layout.dtype)));
    // This checks the view against the storage.
    tensor.as_strided_(layout.sizes, layout.strides, layout.offset);
    return tensor;
}

void copyElements(at::Tensor target, at::Tensor source) {
    for (std::int64_t axis = 0; axis < target.dim(); ++axis) {
        if (target.stride(axis) == 0) {
            target = target.narrow(axis, 0, 1);
            source = source.narrow(axis, 0, 1);
        }
    }
    target.copy_(source);
}

at::Tensor inAxisOrder(const at::Tensor& tensor, const Sizes& order) {
    if (order.empty() || !std::ranges::is_permutation(order, std::views::iota(std::int64_t{0}, tensor.dim()))) {
        return tensor;
    }
    Sizes back(order.size());
    for (std::int64_t position = 0; position < std::ssize(order); ++position) {
        back[order[position]] = position;
    }
    return tensor.permute(order).contiguous().permute(back);
}

at::Tensor laidOut(const at::Tensor& elements, TensorLayout layout) {
    if (layout.storage.empty()) {
        layout.offset = 0;
        layout.storageSize = at::detail::computeStorageNbytes(layout.sizes, layout.strides, elements.itemsize());
    }
    const at::Tensor tensor = viewOf(makeStorage(layout), layout);
    copyElements(tensor, elements);
    return tensor;
}

} // namespace graphloupe::libtorch
