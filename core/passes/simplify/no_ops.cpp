#include "core/ir/elements.h"
#include "core/passes/simplify/rules.h"

#include <cmath>

namespace graphloupe::simplification {
namespace {

using inference::NodeView;

/// The value that the node hands on unchanged, or none.
using SameValue = ValueId (*)(Editor&, const NodeView&);

ValueId firstOperandIf(bool isSame, const NodeView& view) {
    return isSame ? view.node.inputs[0] : ValueId();
}

/// The sign of a zero counts in floats.
bool isFilledWith(const Model& model, ValueId value, double number) {
    constexpr std::int64_t mostElementsRead = 1 << 16;
    const std::optional<Tensor> tensor = steadyTensor(model, value);
    if (!tensor || tensor->elementCount() > mostElementsRead || tensor->dtype == DType::String ||
        isComplex(tensor->dtype)) {
        return false;
    }
    return std::ranges::all_of(toDoubles(*tensor), [&](double element) {
        return element == number && (!isFloat(tensor->dtype) || std::signbit(element) == std::signbit(number));
    });
}

ValueId besideNeutral(Editor& editor, const NodeView& view, double neutral, bool commutes) {
    for (std::size_t slot = 0; slot < (commutes ? 2U : 1U); ++slot) {
        const ValueId kept = view.node.inputs[slot];
        const bool keepsShape =
            view.inputs[1 - slot]->type.shape == Shape() || editor.facts.haveSameShape(kept, view.node.outputs[0]);
        if (keepsShape && isFilledWith(editor.model, view.node.inputs[1 - slot], neutral)) {
            return kept;
        }
    }
    return {};
}

ValueId ofOnlyOperand(Editor&, const NodeView& view) {
    return firstOperandIf(view.inputs.size() == 1, view);
}

ValueId ofSameShape(Editor& editor, const NodeView& view) {
    return firstOperandIf(editor.facts.haveSameShape(view.node.inputs[0], view.node.outputs[0]), view);
}

ValueId ofSameDType(Editor& editor, const NodeView& view) {
    const DType dtype = view.inputs[0]->type.dtype;
    // Saturation changes the infinities of float8.
    const bool maySaturate = isFloat(dtype) && bitsPerElement(dtype) < 16;
    return firstOperandIf(dtype != DType::Unknown && !maySaturate && dtype == editor.facts.dtype(view.node.outputs[0]),
                          view);
}

ValueId ofDropout(Editor& editor, const NodeView& view) {
    return firstOperandIf(!view.has(2) || isFilledWith(editor.model, view.node.inputs[2], 0), view);
}

ValueId ofPad(Editor&, const NodeView& view) {
    const std::optional<Sizes> pads = view.numbers(1, "pads", {});
    return firstOperandIf(pads && std::ranges::count(*pads, 0) == std::ssize(*pads), view);
}

ValueId ofSlice(Editor& editor, const NodeView& view) {
    return slicesForwards(view) ? ofSameShape(editor, view) : ValueId();
}

ValueId ofSplit(Editor&, const NodeView& view) {
    return firstOperandIf(view.node.outputs.size() == 1, view);
}

ValueId ofTranspose(Editor&, const NodeView& view) {
    const Sizes order = view.integers("perm", {});
    return firstOperandIf(!order.empty() && std::ranges::is_sorted(order), view);
}

ValueId ofWhere(Editor& editor, const NodeView& view) {
    for (const std::size_t slot : {1, 2}) {
        if (editor.facts.haveSameShape(view.node.inputs[slot], view.node.outputs[0]) &&
            isFilledWith(editor.model, view.node.inputs[0], slot == 1 ? 1 : 0)) {
            return view.node.inputs[slot];
        }
    }
    return {};
}

ValueId ofOwnInverse(Editor& editor, const NodeView& view) {
    const NodeId inner = editor.producer(view.node.inputs[0], view.node.op);
    return inner ? editor.model[inner].inputs[0] : ValueId();
}

ValueId ofRepetition(Editor& editor, const NodeView& view) {
    return firstOperandIf(bool(editor.producer(view.node.inputs[0], view.node.op)), view);
}

SameValue sameValueRule(std::string_view op) {
    using View = const NodeView&;
    static const std::unordered_map<std::string_view, SameValue> rules{
        {"Abs", ofRepetition},
        // Adding +0 turns -0 into +0, which a division would show.
        {"Add", [](Editor& editor, View view) { return besideNeutral(editor, view, -0.0, true); }},
        {"And", [](Editor& editor, View view) { return besideNeutral(editor, view, 1, true); }},
        {"Cast", ofSameDType},
        {"CastLike", ofSameDType},
        {"Concat", ofOnlyOperand},
        {"Div", [](Editor& editor, View view) { return besideNeutral(editor, view, 1, false); }},
        {"Dropout", ofDropout},
        {"Expand", ofSameShape},
        {"Flatten", ofSameShape},
        {"Identity", ofOnlyOperand},
        {"Max", ofOnlyOperand},
        {"Min", ofOnlyOperand},
        {"Mul", [](Editor& editor, View view) { return besideNeutral(editor, view, 1, true); }},
        {"Neg", ofOwnInverse},
        {"Not", ofOwnInverse},
        {"Or", [](Editor& editor, View view) { return besideNeutral(editor, view, 0, true); }},
        {"Pad", ofPad},
        {"Relu", ofRepetition},
        {"Reshape", ofSameShape},
        {"Slice", ofSlice},
        {"Split", ofSplit},
        {"Squeeze", ofSameShape},
        {"Sub", [](Editor& editor, View view) { return besideNeutral(editor, view, 0, false); }},
        {"Sum", ofOnlyOperand},
        {"Tile", ofSameShape},
        {"Transpose", ofTranspose},
        {"Where", ofWhere}};
    const auto found = rules.find(op);
    return found == rules.end() ? nullptr : found->second;
}

} // namespace

bool removeNoOp(Editor& editor, NodeId id) {
    const Model& model = editor.model;
    const Node& node = model[id];
    const SameValue rule = sameValueRule(node.op);
    const auto isUsed = [&](ValueId value) { return value && (!model[value].uses.empty() || isPinned(model, value)); };
    if (!rule || std::any_of(node.outputs.begin() + 1, node.outputs.end(), isUsed)) {
        return false;
    }
    const ValueId same = rule(editor, editor.facts.view(id));
    return same && editor.bypass(id, same);
}

} // namespace graphloupe::simplification
