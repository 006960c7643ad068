#pragma once

#include "core/dialects/onnx/kernels/axis_slices.h"
#include "core/dialects/onnx/kernels/fallback/routes.h"

/// Plain reference implementations of what neither ONNX Runtime nor a function body covers.
namespace graphloupe::fallback {

/// The operands of one call.
class Operands {
public:
    Operands(const OnnxOperator& refused, std::span<const RunValue> inputs) : refused_(refused), inputs_(inputs) {}

    bool has(std::size_t slot) const { return slot < inputs_.size() && !inputs_[slot].datum.isNone(); }
    const Tensor& operator[](std::size_t slot) const { return inputs_[slot].datum.tensor(); }
    Datum attribute(std::string_view name) const { return attributeOf(refused_, name); }
    std::int64_t integer(std::string_view name) const { return attribute(name).isNone() ? 0 : attribute(name).asInt(); }

private:
    const OnnxOperator& refused_;
    std::span<const RunValue> inputs_;
};

// conversion_kernels.cpp
Tensor cast(const Operands& operands);
Tensor bitCast(const Operands& operands);
Tensor quantizeLinear(const Operands& operands);
Tensor dequantizeLinear(const Operands& operands);

// deform_conv.cpp
Tensor deformConv(const Operands& operands);

} // namespace graphloupe::fallback
