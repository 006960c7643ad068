#pragma once

#include "core/dialects/aten/kernels/step.h"

/// An exported program keeps `torch.vmap` as calls that wrap and unwrap batched tensors. transformers builds its
/// attention masks that way.
namespace graphloupe::libtorch {

/// Switches on the levels of vmap that these values are batched at, for as long as it lives. That is for one step, so
/// that steps can be run again in any order.
class VmapLevels {
public:
    explicit VmapLevels(const Stack& values);
    VmapLevels(const VmapLevels&) = delete;
    VmapLevels& operator=(const VmapLevels&) = delete;
    ~VmapLevels();

private:
    std::size_t count_ = 0;
};

/// All slices of a batched tensor, with the batch axes among its own. Any other as it is.
at::Tensor withBatchAxes(at::Tensor tensor);

/// Null unless it is one of those calls.
Operation findVmapOperation(std::string_view op);

} // namespace graphloupe::libtorch
