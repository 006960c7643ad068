#include "core/dialects/aten/rules/assertions.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/aten/rules/containers.h"
#include "core/dialects/aten/rules/rule_support.h"

namespace graphloupe::aten {
namespace {

struct Check {
    /// Nothing where only a run tells.
    std::optional<bool> passes;
    std::string message;
};

Check checkOfCondition(Walk& walk, NodeId node, const Operands& inputs) {
    const Operand condition = walk.storage.read(inputs[0]);
    const Datum* message = walk.model[node].attribute("message");
    return {condition.isConstant() ? std::optional(condition.asBool()) : std::nullopt,
            !inputs[1].isNone() ? messageOf(walk.storage, inputs[1])
            : message           ? datumText(*message)
                                : "it is not 0"};
}

Check checkOfRange(const Operands& inputs) {
    const std::int64_t low = orElse(inputs[1], integer(INT64_MIN)).asInt();
    const std::int64_t high = orElse(inputs[2], integer(INT64_MAX)).asInt();
    Check check{.message = fmt::format("the number is from {} to {}", low, high)};
    if (inputs[0].isConstant()) {
        check.passes = low <= inputs[0].asInt() && inputs[0].asInt() <= high;
    }
    return check;
}

/// Of a tensor's sizes, strides and dtype, each of which may be None.
Check checkOfMetadata(Walk& walk, const Operands& inputs) {
    const DType actual = walk.storage.peek(inputs[0]).dtype();
    if (actual != DType::Unknown && actual != dtypeOf(inputs[3], actual)) {
        return {false, fmt::format("the tensor is {}", dtypeName(dtypeOf(inputs[3], actual)))};
    }
    return {inputs[1].isNone() && inputs[2].isNone() ? std::optional(true) : std::nullopt,
            "the tensor has the given sizes and strides"};
}

} // namespace

bool isAssertion(const Operator& op) {
    return isAmong(op.name, "torch.runtime.assert _assert_scalar _assert_async _assert_tensor_metadata "
                            "sym_constrain_range sym_constrain_range_for_size _linalg_check_errors");
}

Operands lowerAssertion(Walk& walk, NodeId node, const Operands& inputs) {
    const std::string& name = walk.operatorAt(node).name;
    if (inputs.empty()) {
        fail("it is given nothing to check");
    }
    Operands padded = inputs;
    padded.resize(4);
    const Check check = name == "_assert_tensor_metadata"   ? checkOfMetadata(walk, padded)
                        : name.starts_with("sym_constrain") ? checkOfRange(padded)
                        : name == "_linalg_check_errors"    ? Check{.message = "the matrix is not singular"}
                                                            : checkOfCondition(walk, node, padded);
    if (!check.passes) {
        walk.noteDropped({node, check.message});
    } else if (!*check.passes) {
        fail("this assertion fails for every input: {}", check.message);
    }
    return Operands(walk.model[node].outputs.size());
}

} // namespace graphloupe::aten
