#include "core/dialects/aten/schemas/torch_numbers.h"

#include "core/base/text.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"

namespace graphloupe {
namespace {

/// The operators for which Python wraps a number, on either side.
constexpr std::string_view wrappingOperators = "aten::add aten::sub aten::subtract aten::mul aten::multiply aten::div "
                                               "aten::divide aten::true_divide aten::floor_divide";

} // namespace

bool takesTensorAsNumber(std::string_view op, std::size_t operandCount) {
    return (operandCount == 3 && (op == "aten::add" || op == "aten::sub")) ||
           (operandCount == 2 && (op == "aten::mul" || op == "aten::div"));
}

std::optional<Datum> numberIn(const Datum& tensor) {
    if (!tensor.isTensor() || !tensor.tensor().sizes.empty() || tensor.tensor().isMissing()) {
        return std::nullopt;
    }
    if (isFloat(tensor.tensor().dtype)) {
        return Datum::ofFloat(toDoubles(tensor.tensor())[0]);
    }
    return isInteger(tensor.tensor().dtype) ? std::optional(Datum::ofInt(toInts(tensor.tensor())[0])) : std::nullopt;
}

std::optional<WrappedNumber> wrappedNumberOf(const Model& model, const Node& node) {
    if (node.inputs.size() < 2 || node.outputs.size() != 1 || !node.outputs[0] ||
        !isAmong(node.op, wrappingOperators)) {
        return std::nullopt;
    }
    const DType result = model[node.outputs[0]].type.dtype;
    for (const std::size_t slot : {1, 0}) {
        const ValueId operand = node.inputs[slot];
        const ValueId other = node.inputs[1 - slot];
        const Datum* stored = operand && model[operand].producer ? constantOf(model, operand) : nullptr;
        const std::optional<Datum> number = stored ? numberIn(*stored) : std::nullopt;
        if (!number || !other || (model[other].type.isKnown() && !model[other].type.isTensor())) {
            continue;
        }
        // Where a trace recorded the result's dtype, that tells whether the constant counted as a tensor.
        if (result == DType::Unknown ? slot == 1 && takesTensorAsNumber(node.op, node.inputs.size())
                                     : result != stored->tensor().dtype) {
            return WrappedNumber{slot, *number};
        }
    }
    return std::nullopt;
}

} // namespace graphloupe
