#include "core/passes/simplify/rules.h"

#include <numeric>

namespace graphloupe::simplification {
namespace {

using inference::NodeView;

std::optional<Sizes> permutationOf(const NodeView& transpose) {
    const std::optional<Shape>& shape = transpose.inputs[0]->type.shape;
    Sizes reversed(shape ? shape->size() : 0);
    std::iota(reversed.rbegin(), reversed.rend(), 0);
    const Sizes order = transpose.integers("perm", reversed);
    Sizes axes(order.size());
    std::iota(axes.begin(), axes.end(), 0);
    return !order.empty() && std::ranges::is_permutation(order, axes) ? std::optional(order) : std::nullopt;
}

bool joinTransposes(Editor& editor, NodeId id) {
    const NodeId inner = editor.producer(editor.model[id].inputs[0], "Transpose");
    const std::optional<Sizes> first = inner ? permutationOf(editor.facts.view(inner)) : std::nullopt;
    std::optional<Sizes> order = first ? permutationOf(editor.facts.view(id)) : std::nullopt;
    if (!order || order->size() != first->size()) {
        return false;
    }
    std::ranges::transform(*order, order->begin(), [&](std::int64_t axis) { return (*first)[axis]; });
    Node joined = recast(editor.model[id], "Transpose", editor.model[inner].inputs);
    joined.setAttribute("perm", Datum::ofInts(*order));
    editor.replace(id, std::move(joined));
    return true;
}

/// Whether it leaves the elements in their order, as a Transpose does that moves only axes of size 1.
bool onlyReshapes(Editor& editor, NodeId id) {
    const std::string& op = editor.model[id].op;
    if (op != "Transpose") {
        return op == "Reshape" || op == "Flatten" || op == "Squeeze" || op == "Unsqueeze";
    }
    const NodeView view = editor.facts.view(id);
    const std::optional<Shape>& shape = view.inputs[0]->type.shape;
    std::optional<Sizes> order = permutationOf(view);
    if (!shape || !order || order->size() != shape->size()) {
        return false;
    }
    std::erase_if(*order, [&](std::int64_t axis) { return (*shape)[axis].size == 1; });
    return std::ranges::is_sorted(*order);
}

/// Whether a Reshape asks for no size of its operand to be copied.
bool ignoresOperandShape(const NodeView& reshape) {
    const std::optional<SymbolicShape> target = reshape.operand(1);
    const auto isNotZero = [](const Symbolic& size) { return size.number() == -1 || size.isSurelyAtLeast(1); };
    return reshape.integer("allowzero", 0) != 0 || (target && std::ranges::all_of(*target, isNotZero));
}

bool joinReshapes(Editor& editor, NodeId id) {
    const NodeId inner = editor.producer(editor.model[id].inputs[0]);
    if (!inner || !onlyReshapes(editor, inner) || !onlyReshapes(editor, id)) {
        return false;
    }
    Node node = editor.model[id];
    const ValueId source = editor.model[inner].inputs[0];
    if (editor.facts.haveSameShape(source, node.outputs[0])) {
        return editor.bypass(id, source);
    }
    if (node.op == "Reshape" && ignoresOperandShape(editor.facts.view(id))) {
        node.inputs[0] = source;
        editor.replace(id, std::move(node));
        return true;
    }
    const std::optional<SymbolicShape> result = editor.facts.shape(node.outputs[0]);
    const std::optional<Sizes> target = result ? reshapeTarget(*result, editor.facts.shape(source)) : std::nullopt;
    if (!target || !editor.hasOneReader(node.inputs[0])) {
        return false;
    }
    editor.replace(id, recast(node, "Reshape", {source, editor.addInts(node.outputs[0], "shape", *target)}));
    return true;
}

bool joinUnsqueezes(Editor& editor, NodeId id) {
    const NodeId inner = editor.soleProducer(editor.model[id].inputs[0], "Unsqueeze");
    const std::optional<Shape>& result = editor.facts.of(editor.model[id].outputs[0]).type.shape;
    const std::optional<Shape>& between = editor.facts.of(editor.model[id].inputs[0]).type.shape;
    if (!inner || !result || !between) {
        return false;
    }
    const std::optional<Sizes> first = editor.facts.view(inner).axes(1, between->size(), 0);
    std::optional<Sizes> axes = editor.facts.view(id).axes(1, result->size(), 0);
    if (!first || !axes) {
        return false;
    }
    Sizes places(result->size());
    std::iota(places.begin(), places.end(), 0);
    std::erase_if(places, [&](std::int64_t axis) { return std::ranges::count(*axes, axis) > 0; });
    std::ranges::transform(*first, std::back_inserter(*axes), [&](std::int64_t axis) { return places.at(axis); });
    std::ranges::sort(*axes);
    Node joined = editor.model[id];
    joined.inputs[0] = editor.model[inner].inputs[0];
    if (joined.inputs.size() == 1) {
        joined.setAttribute("axes", Datum::ofInts(*axes));
    } else {
        joined.inputs[1] = editor.addInts(joined.outputs[0], "axes", *axes);
    }
    editor.replace(id, std::move(joined));
    return true;
}

struct Cut {
    std::int64_t start;
    std::int64_t end;
    std::int64_t step;
};

/// By axis. Positions count from the front where the size tells them.
using Cuts = std::map<std::int64_t, Cut>;

std::optional<Cuts> cutsOf(const NodeView& slice) {
    const std::optional<Shape>& shape = slice.inputs[0]->type.shape;
    const auto starts = slice.numbers(1, "starts", {});
    const auto ends = slice.numbers(2, "ends", {});
    if (!starts || !ends) {
        return std::nullopt;
    }
    Sizes leading(starts->size());
    std::iota(leading.begin(), leading.end(), 0);
    const auto axes = shape ? slice.axes(3, shape->size(), starts->size()) : slice.numbers(3, "axes", leading);
    const auto steps = slice.numbers(4, {}, Sizes(starts->size(), 1));
    if (!axes || !steps || ends->size() != starts->size() || axes->size() != starts->size() ||
        steps->size() != starts->size()) {
        return std::nullopt;
    }
    Cuts cuts;
    for (std::size_t i = 0; i < axes->size(); ++i) {
        const std::int64_t axis = (*axes)[i];
        const std::int64_t size = shape && (*steps)[i] > 0 ? (*shape)[axis].size : -1;
        const auto position = [&](std::int64_t given) {
            return size < 0 ? given : std::clamp<std::int64_t>(given < 0 ? given + size : given, 0, size);
        };
        if (axis < 0 ||
            !cuts.try_emplace(axis, Cut{position((*starts)[i]), position((*ends)[i]), (*steps)[i]}).second) {
            return std::nullopt;
        }
    }
    return cuts;
}

std::optional<Cut> cutOfCut(const Cut& first, const Cut& second) {
    if (first.step != 1 || second.step < 1 || std::min({first.start, first.end, second.start, second.end}) < 0) {
        return std::nullopt;
    }
    const auto shifted = [&](std::int64_t position) {
        return first.start + std::min(position, INT64_MAX - first.start);
    };
    return Cut{shifted(second.start), std::min(first.end, shifted(second.end)), second.step};
}

bool joinSlices(Editor& editor, NodeId id) {
    const NodeId inner = editor.soleProducer(editor.model[id].inputs[0], "Slice");
    std::optional<Cuts> cuts = inner ? cutsOf(editor.facts.view(inner)) : std::nullopt;
    const std::optional<Cuts> later = cuts ? cutsOf(editor.facts.view(id)) : std::nullopt;
    if (!later) {
        return false;
    }
    for (const auto& [axis, cut] : *later) {
        const std::optional<Cut> both = cuts->contains(axis) ? cutOfCut(cuts->at(axis), cut) : cut;
        if (!both) {
            return false;
        }
        (*cuts)[axis] = *both;
    }
    std::array<Sizes, 4> operands;
    for (const auto& [axis, cut] : *cuts) {
        operands[0].push_back(cut.start);
        operands[1].push_back(cut.end);
        operands[2].push_back(axis);
        operands[3].push_back(cut.step);
    }
    constexpr std::array names{"starts", "ends", "axes", "steps"};
    const bool takesAttributes = editor.model[id].inputs.size() == 1;
    Node joined = recast(editor.model[id], "Slice", {editor.model[inner].inputs[0]});
    for (std::size_t i = 0; i < names.size() - (takesAttributes ? 1 : 0); ++i) {
        if (takesAttributes) {
            joined.setAttribute(names[i], Datum::ofInts(operands[i]));
        } else {
            joined.inputs.push_back(editor.addInts(joined.outputs[0], names[i], operands[i]));
        }
    }
    editor.replace(id, std::move(joined));
    return true;
}

bool isOrdinaryNumber(DType dtype) {
    return dtype == DType::Bool || (isInteger(dtype) && bitsPerElement(dtype) >= 8) ||
           (isFloat(dtype) && bitsPerElement(dtype) >= 16);
}

/// Whether a cast by way of `between` gives what the direct one does.
bool isNeedlessDetour(DType from, DType between, DType to) {
    if (!isOrdinaryNumber(from) || !isOrdinaryNumber(between) || !isOrdinaryNumber(to)) {
        return false;
    }
    const bool isWider = bitsPerElement(between) > bitsPerElement(from);
    if (from == DType::Bool || isFloat(from)) {
        return from == DType::Bool || (isFloat(between) && isWider);
    }
    if (isInteger(between)) {
        return isWider && (isSignedInteger(between) || !isSignedInteger(from));
    }
    // An integer that is out of range wraps, but a float need not.
    return isFloat(between) && isWider && (isFloat(to) || to == from);
}

bool joinCasts(Editor& editor, NodeId id) {
    const NodeId inner = editor.producer(editor.model[id].inputs[0], "Cast");
    if (!inner) {
        return false;
    }
    Node joined = editor.model[id];
    const DType between = editor.facts.dtype(joined.inputs[0]);
    joined.inputs = editor.model[inner].inputs;
    if (!isNeedlessDetour(editor.facts.dtype(joined.inputs[0]), between, editor.facts.dtype(joined.outputs[0]))) {
        return false;
    }
    editor.replace(id, std::move(joined));
    return true;
}

bool joinConcats(Editor& editor, NodeId id) {
    // A long chain would otherwise copy its operands again and again.
    constexpr std::size_t mostOperands = 64;
    const Model& model = editor.model;
    std::vector<ValueId> operands;
    for (const ValueId operand : model[id].inputs) {
        const NodeId inner = editor.soleProducer(operand, "Concat");
        const std::optional<Sizes> sizes = editor.facts.of(operand).type.fixedSizes();
        if (inner && *model[inner].attribute("axis") == *model[id].attribute("axis") &&
            model[inner].inputs.size() < mostOperands) {
            std::ranges::copy(model[inner].inputs, std::back_inserter(operands));
        } else if (sizes != Sizes{0}) {
            operands.push_back(operand);
        }
    }
    if (operands.empty() || operands == model[id].inputs) {
        return false;
    }
    Node joined = model[id];
    joined.inputs = std::move(operands);
    editor.replace(id, std::move(joined));
    return true;
}

} // namespace

bool joinWithProducer(Editor& editor, NodeId id) {
    const std::string op = editor.model[id].op;
    if (op == "Transpose" || op == "Unsqueeze") {
        return (op == "Transpose" ? joinTransposes : joinUnsqueezes)(editor, id) || joinReshapes(editor, id);
    }
    return op == "Slice"    ? joinSlices(editor, id)
           : op == "Cast"   ? joinCasts(editor, id)
           : op == "Concat" ? joinConcats(editor, id)
                            : onlyReshapes(editor, id) && joinReshapes(editor, id);
}

} // namespace graphloupe::simplification
