#include "core/base/error.h"
#include "core/dialects/aten/kernels/step.h"

/// The operations of torch-MLIR that are not ATen's, or that it takes more loosely. PyTorch defines those of `prims`
/// in Python, so they are here too.
namespace graphloupe::libtorch {
namespace {

const at::Tensor& tensorAt(const Step& step, std::size_t slot) {
    return step.input(slot).toTensor();
}

Sizes intsAt(const Step& step, std::size_t slot) {
    return c10::fmap(step.input(slot).toListRef(), [](const IValue& item) { return item.toInt(); });
}

Stack copy(Step& step) {
    return {step.call("aten::clone", {step.input(0)})};
}

Stack overwrite(Step& step) {
    step.call("aten::copy_", {step.input(1), step.input(0)});
    return {};
}

Stack checkAssertion(Step& step) {
    if (!step.input(0).toBool()) {
        fail("assertion failed: {}", step.attribute("message").text());
    }
    return {};
}

/// Weights go by the name of their global.
Stack loadGlobal(Step& step) {
    const Node& node = step.statement.node;
    const Datum* global = node.attribute("global") ? node.attribute("global") : &step.attribute("slot");
    if (!node.attribute("value")) {
        fail("the global {} is not in this dump, or is one that the program assigns to", global->text());
    }
    std::string name = global->text();
    std::erase_if(name, [](char c) { return c == '@' || c == '"'; });
    return {step.loadWeight(step.attribute("value"), name)};
}

/// The output padding matters only if it is transposed, and the dialect does not check it otherwise.
Stack convolve(Step& step) {
    if (!step.input(6).toBool()) {
        step.inputs.at(7) = Sizes{0};
    }
    return step.callOwnOperator();
}

Stack squeeze(Step& step) {
    return {step.call("aten::squeeze", {step.input(0), step.input(1)})};
}

Stack broadcastInDim(Step& step) {
    const Sizes sizes = intsAt(step, 1);
    const Sizes kept = intsAt(step, 2);
    Sizes aligned(sizes.size(), 1);
    for (std::int64_t dim = 0; dim < std::ssize(kept); ++dim) {
        aligned.at(kept[dim]) = tensorAt(step, 0).size(dim);
    }
    return {tensorAt(step, 0).reshape(aligned).expand(sizes)};
}

Stack iota(Step& step) {
    const std::int64_t start = step.input(1).toInt();
    const std::int64_t stride = step.input(2).toInt();
    return {step.call("aten::arange", {start, start + step.input(0).toInt() * stride, stride, step.input(3)})};
}

Stack dimension(Step& step) {
    return {tensorAt(step, 0).size(step.input(1).toInt())};
}

/// Of two numbers, or of two tensors element by element.
Stack arithmetic(Step& step) {
    const std::string& op = step.statement.name.op;
    const std::size_t dot = op.find('.');
    return {step.call("aten::" + op.substr(dot + 1, op.size() - dot - 2), {step.input(0), step.input(1)})};
}

} // namespace

Operation findMlirOperation(std::string_view op) {
    if (op.starts_with("torch.constant.")) {
        return loadConstant;
    }
    if (op.starts_with("torch_c.")) {
        return passOn;
    }
    static const std::unordered_map<std::string_view, Operation> operations{
        {"torch.tensor.literal", loadConstant},
        {"torch.vtensor.literal", loadConstant},
        {"torch.copy.to_tensor", copy},
        {"torch.copy.to_vtensor", copy},
        {"torch.overwrite.tensor.contents", overwrite},
        {"torch.derefine", passOn},
        {"torch.tensor_static_info_cast", passOn},
        {"torch.runtime.assert", checkAssertion},
        // These only tell the compiler about shapes.
        {"torch.symbolic_int", giveNone},
        {"torch.bind_symbolic_shape", giveNone},

        {"torch.global_slot.get", loadGlobal},
        {"util.global.load", loadGlobal},
        {"ml_program.global_load", loadGlobal},
        {"ml_program.global_load_const", loadGlobal},

        {"aten::convolution", convolve},
        {"aten::_convolution", convolve},
        // A tensor with value semantics has no strides that could forbid a view.
        {"aten::view",
         [](Step& step) {
             return step.input(1).isList() ? Stack{step.call("aten::reshape", step.inputs)} : step.callOwnOperator();
         }},
        {"aten::_unsafe_view", [](Step& step) { return Stack{step.call("aten::reshape", step.inputs)}; }},

        {"prims::broadcast_in_dim", broadcastInDim},
        {"prims::collapse", [](Step& step) { return Stack{step.call("aten::flatten", step.inputs)}; }},
        {"prims::convert_element_type", [](Step& step) { return Stack{step.call("aten::to", step.inputs)}; }},
        {"prims::iota", iota},
        {"prims::split_dim",
         [](Step& step) {
             return Stack{tensorAt(step, 0).unflatten(step.input(1).toInt(), {step.input(2).toInt(), -1})};
         }},
        {"prims::sqrt", [](Step& step) { return Stack{step.call("aten::sqrt", step.inputs)}; }},
        {"prims::squeeze", squeeze},
        {"prims::sum", [](Step& step) { return Stack{step.call("aten::sum", {step.input(0), step.input(1), false})}; }},
        {"prims::var",
         [](Step& step) {
             return Stack{
                 step.call("aten::var", {step.input(0), step.input(1), step.input(2).toScalar().toDouble(), false})};
         }},
        {"prims::view_of", passOn},

        // What is left of other dialects around a Torch function.
        {"arith.constant", loadConstant},
        {"arith.index_cast", passOn},
        {"arith.addf", arithmetic},
        {"arith.addi", arithmetic},
        {"arith.divf", arithmetic},
        {"arith.mulf", arithmetic},
        {"arith.muli", arithmetic},
        {"arith.subf", arithmetic},
        {"arith.subi", arithmetic},
        {"builtin.unrealized_conversion_cast", passOn},
        {"tensor.cast", passOn},
        {"tensor.dim", dimension},
        {"util.optimization_barrier", [](Step& step) { return step.inputs; }},
    };
    const auto found = operations.find(op);
    return found == operations.end() ? nullptr : found->second;
}

} // namespace graphloupe::libtorch
