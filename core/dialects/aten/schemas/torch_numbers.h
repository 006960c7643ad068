#pragma once

#include "core/ir/model.h"

#include <optional>

/// A trace stores the `255.0` of `x / 255.0` as a float64 tensor of rank 0. PyTorch takes it for the Python number that
/// it was, which does not widen the result as a tensor would.
namespace graphloupe {

/// Whether PyTorch's executor takes a constant tensor of rank 0 for a number, where it is the second operand.
bool takesTensorAsNumber(std::string_view op, std::size_t operandCount);
/// Nothing unless it is an integer or a float tensor of rank 0 that has its data.
std::optional<Datum> numberIn(const Datum& tensor);

struct WrappedNumber {
    std::size_t slot = 0;
    Datum number;
};
/// The operand of a printed node that is such a number. A model from an archive holds plain numbers there already.
std::optional<WrappedNumber> wrappedNumberOf(const Model& model, const Node& node);

} // namespace graphloupe
