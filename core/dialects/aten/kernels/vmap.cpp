#include "core/dialects/aten/kernels/vmap.h"

#include "core/base/error.h"
#include "core/dialects/aten/schemas/vmap_calls.h"

#include <ATen/functorch/BatchedTensorImpl.h>
#include <ATen/functorch/DynamicLayer.h>

namespace graphloupe::libtorch {
namespace {

namespace functorch = at::functorch;

/// Until then no operand needs looking through, which for a long list costs more than most steps.
bool hasMadeBatchedTensor = false;

const functorch::BatchedTensorImpl* batchedOrNull(const at::Tensor& tensor) {
    return tensor.defined() ? functorch::maybeGetBatchedImpl(tensor) : nullptr;
}

/// By level, from 1.
void gatherBatchSizes(const IValue& value, Sizes& sizes) {
    for (const IValue& item : value.isList() ? value.toListRef() : c10::ArrayRef<IValue>()) {
        gatherBatchSizes(item, sizes);
    }
    for (const auto* batched = value.isTensor() ? batchedOrNull(value.toTensor()) : nullptr; batched;
         batched = batchedOrNull(batched->value())) {
        sizes.resize(std::max<std::size_t>(sizes.size(), batched->level()), 1);
        sizes[batched->level() - 1] = batched->value().size(batched->bdim());
    }
}

Stack beginLevel(Step& step) {
    if (step.input(1).toStringRef() == "different") {
        fail("Graphloupe cannot run a vmap whose slices draw different random numbers");
    }
    return giveNone(step);
}

Stack addBatchAxis(Step& step) {
    const at::Tensor& tensor = step.input(0).toTensor();
    const std::int64_t level = step.input(2).toInt();
    if (level < 1 || level >= functorch::kVmapNumLevels) {
        fail("vmap has no level {}", level);
    }
    hasMadeBatchedTensor = true;
    return {functorch::addBatchDim(tensor, c10::maybe_wrap_dim(step.input(1).toInt(), tensor.dim()), level)};
}

Stack removeBatchAxis(Step& step) {
    const at::Tensor& tensor = step.input(0).toTensor();
    const std::int64_t axis = c10::maybe_wrap_dim(step.input(3).toInt(), tensor.dim() + 1);
    if (const auto* batched = batchedOrNull(tensor); batched && batched->level() == step.input(1).toInt()) {
        return {batched->value().movedim(batched->bdim(), axis)};
    }
    Sizes sizes = tensor.sizes().vec();
    sizes.insert(sizes.begin() + axis, step.input(2).toInt());
    return {tensor.unsqueeze(axis).expand(sizes)};
}

} // namespace

VmapLevels::VmapLevels(const Stack& values) {
    Sizes sizes;
    for (const IValue& value : values) {
        if (hasMadeBatchedTensor) {
            gatherBatchSizes(value, sizes);
        }
    }
    for (; count_ < sizes.size(); ++count_) {
        functorch::initAndPushDynamicLayer(functorch::TransformType::Vmap, sizes[count_],
                                           functorch::RandomnessType::Error);
    }
}

VmapLevels::~VmapLevels() {
    for (; count_ > 0; --count_) {
        functorch::popDynamicLayerAndDeleteMetadata();
    }
}

at::Tensor withBatchAxes(at::Tensor tensor) {
    while (const auto* batched = batchedOrNull(tensor)) {
        tensor = at::Tensor(batched->value());
    }
    return tensor;
}

Operation findVmapOperation(std::string_view op) {
    switch (vmapCallOf(op)) {
    case VmapCall::None: return nullptr;
    case VmapCall::Begin: return beginLevel;
    case VmapCall::AddAxis: return addBatchAxis;
    case VmapCall::RemoveAxis: return removeBatchAxis;
    default: return giveNone;
    }
}

} // namespace graphloupe::libtorch
