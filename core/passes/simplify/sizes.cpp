#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/passes/simplify/rules.h"

namespace graphloupe::simplification {
namespace {

void turnIntoConstant(Editor& editor, NodeId node, const Tensor& data) {
    const ValueId result = editor.model[node].outputs[0];
    editor.model.undefine(result);
    editor.defineConstant(result, data);
    editor.retire(node);
}

bool makeWeight(Editor& editor, NodeId node) {
    const Model& model = editor.model;
    const ValueId result = model[node].outputs[0];
    const std::optional<Tensor> data = steadyTensor(model, result);
    if (!data || std::holds_alternative<SparseData>(data->storage) || isPinned(model, result) ||
        model.dialect().constantOperator(model, editor.graph, Datum::ofTensor(*data))) {
        return false;
    }
    turnIntoConstant(editor, node, *data);
    return true;
}

std::optional<Sizes> constantReshapeTarget(Editor& editor, NodeId node) {
    const inference::NodeView view = editor.facts.view(node);
    const std::optional<SymbolicShape> given = view.operand(1);
    const std::optional<SymbolicShape> result = editor.facts.shape(view.node.outputs[0]);
    if (!given || !result) {
        return std::nullopt;
    }
    const auto inferred = std::ranges::find_if(*given, [](const Symbolic& size) { return size.number() == -1; });
    return reshapeTarget(*result, view.shape(0), static_cast<std::size_t>(inferred - given->begin()));
}

/// A size that the operand has already may as well be 1.
std::optional<Sizes> constantExpandTarget(Editor& editor, NodeId node) {
    const inference::NodeView view = editor.facts.view(node);
    const std::optional<SymbolicShape> given = view.operand(1);
    const std::optional<SymbolicShape> data = view.shape(0);
    if (!given || !data) {
        return std::nullopt;
    }
    Sizes target;
    for (const Symbolic& size : *given) {
        const std::size_t fromEnd = given->size() - target.size();
        if (!size.number() && !(fromEnd <= data->size() && size.isSurely((*data)[data->size() - fromEnd]))) {
            return std::nullopt;
        }
        target.push_back(size.number().value_or(1));
    }
    return target;
}

} // namespace

std::optional<Sizes> reshapeTarget(const SymbolicShape& result, const std::optional<SymbolicShape>& source,
                                   std::optional<std::size_t> inferredAxis) {
    Sizes target;
    bool mayOthersBeZero = false;
    for (std::size_t axis = 0; axis < result.size(); ++axis) {
        const Symbolic& size = result[axis];
        if (size.number() > 0) {
            target.push_back(*size.number());
        } else if (source && axis < source->size() && size.isSurely((*source)[axis])) {
            target.push_back(0);
            mayOthersBeZero |= !size.isSurelyAtLeast(1);
        } else {
            target.push_back(-1);
        }
    }
    // Reshape cannot work out a size beside one that is 0.
    const auto open = std::ranges::count(target, -1);
    const bool wasInferred = inferredAxis && *inferredAxis < target.size() && target[*inferredAxis] == -1;
    return open == 0 || (open == 1 && (!mayOthersBeZero || wasInferred)) ? std::optional(target) : std::nullopt;
}

bool foldSizes(Editor& editor, NodeId id) {
    const Node& node = editor.model[id];
    if (node.op == "Constant") {
        return makeWeight(editor, id);
    }
    if (const auto numbers = node.outputs.size() == 1 ? editor.facts.wholeNumbers(node.outputs[0]) : std::nullopt) {
        turnIntoConstant(editor, id, *numbers);
        return true;
    }
    if ((node.op != "Reshape" && node.op != "Expand") || constantOf(editor.model, node.inputs[1])) {
        return false;
    }
    const std::optional<Sizes> target =
        (node.op == "Reshape" ? constantReshapeTarget : constantExpandTarget)(editor, id);
    if (target) {
        Node fixed = recast(node, node.op, node.inputs);
        fixed.inputs[1] = editor.addInts(fixed.outputs[0], "shape", *target);
        editor.replace(id, std::move(fixed));
    }
    return target.has_value();
}

} // namespace graphloupe::simplification
