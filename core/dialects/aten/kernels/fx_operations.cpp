#include "core/base/error.h"
#include "core/dialects/aten/kernels/step.h"
#include "core/dialects/aten/kernels/vmap.h"

/// What FX graphs call that libtorch's registry lacks, or would do otherwise than Python.
namespace graphloupe::libtorch {
namespace {

bool hasTensorOperand(const Step& step) {
    return std::ranges::any_of(step.inputs, &IValue::isTensor);
}

/// libtorch would quietly take a tensor of one element for the number in it.
Stack onNumbersOnly(Step& step) {
    if (hasTensorOperand(step)) {
        fail("Graphloupe runs {} only on sizes and numbers; torch.export turns its use on tensors into ATen operators",
             step.statement.node.op);
    }
    return step.callOwnOperator();
}

Stack takeItem(Step& step) {
    if (!step.input(0).isTuple() || !step.input(1).isInt()) {
        return onNumbersOnly(step);
    }
    return {step.call("prim::TupleIndex", step.inputs)};
}

Stack floorDivide(Step& step) {
    return hasTensorOperand(step) ? Stack{step.call("aten::floor_divide", step.inputs)} : step.callOwnOperator();
}

/// TorchScript's power of two ints is a float.
Stack power(Step& step) {
    const IValue result = step.callOwnOperator().at(0);
    if (!step.input(0).isInt() || !step.input(1).isInt() || step.input(1).toInt() < 0) {
        return {result};
    }
    if (std::abs(result.toDouble()) > 0x1p53) {
        fail("this power is too large to be a size");
    }
    return {std::int64_t{std::llround(result.toDouble())}};
}

/// A number cannot be changed, so Python makes a new one.
Stack augment(Step& step) {
    const std::string& op = step.statement.name.op;
    return {step.call(step.input(0).isTensor() ? op : op.substr(0, op.size() - 1), step.inputs)};
}

Stack sumOfSizes(Step& step) {
    return {step.call("aten::sum", step.inputs)};
}

/// To the even neighbour, and to an int unless digits are asked for.
Stack roundNumber(Step& step) {
    if (step.inputs.size() != 1 || !step.input(0).isScalar()) {
        fail("Graphloupe rounds only a number, and only to a whole one");
    }
    return {step.input(0).isInt() ? step.input(0)
                                  : IValue(std::int64_t{std::llrint(step.input(0).toScalar().toDouble())})};
}

Stack assertMetadata(Step& step) {
    // Widening changes dtypes on purpose.
    return step.host.widens() ? Stack() : step.callOwnOperator();
}

Stack countUp(Step& step) {
    const std::int64_t start = step.attribute("start").asInt();
    const std::int64_t stride = step.attribute("step").asInt();
    return {step.call("aten::arange",
                      {start, start + step.input(0).toInt() * stride, stride, toIValue(step.attribute("dtype"))})};
}

} // namespace

Operation findFxOperation(std::string_view op) {
    static const std::unordered_map<std::string_view, Operation> operations{
        {"operator.getitem", takeItem},
        {"operator.floordiv", floorDivide},
        {"operator.pow", power},
        {"operator.not_", onNumbersOnly},
        {"operator.pos", passOn},
        {"operator.iadd", augment},
        {"operator.isub", augment},
        {"operator.imul", augment},
        {"operator.itruediv", augment},
        {"math.ceil", onNumbersOnly},
        {"math.floor", onNumbersOnly},
        {"builtins.round", roundNumber},
        {"torch.sym_ite", [](Step& step) { return Stack{step.input(step.input(0).toBool() ? 1 : 2)}; }},
        {"torch.sym_sum", sumOfSizes},
        {"aten._assert_tensor_metadata.default", assertMetadata},
        {"prims.iota.default", countUp},
    };
    const auto found = operations.find(op);
    return found == operations.end() ? findVmapOperation(op) : found->second;
}

} // namespace graphloupe::libtorch
