#include "core/passes/simplify/sure_facts.h"

#include "core/dialects/onnx/node_inference.h"
#include "core/dialects/onnx/registry.h"
#include "core/dialects/onnx/type_merging.h"
#include "core/edit/wiring.h"
#include "core/formats/onnx/tensor_codec.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <fmt/ranges.h>
#include <onnx/defs/schema.h>

#include <unordered_set>

namespace graphloupe::simplification {
namespace {

using inference::Element;
using inference::Facts;
using inference::NodeView;

// Before it a Constant cannot hold sizes, and before 7 operators broadcast in another way.
constexpr std::int64_t oldestOpset = 9;
constexpr std::size_t mostBroadcastParts = 8;

bool isWellFormedStandard(const Model& model, const Node& node) {
    const std::int64_t opset = effectiveOpset(model, node.graph, node.domain);
    const bool isStandard = !node.callee && canonicalDomain(node.domain).empty() && opset >= oldestOpset;
    const onnx::OpSchema* schema = isStandard ? registeredSchema(node.op, node.domain, opset) : nullptr;
    if (!schema || std::ssize(node.inputs) < schema->min_input() || std::ssize(node.inputs) > schema->max_input() ||
        node.outputs.empty() || !node.outputs[0] || std::ssize(node.outputs) > schema->max_output()) {
        return false;
    }
    for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
        const auto& formal = schema->inputs()[std::min(slot, schema->inputs().size() - 1)];
        if (!node.inputs[slot] && formal.GetOption() != onnx::OpSchema::Optional) {
            return false;
        }
    }
    const auto isGiven = [&](const auto& entry) { return !entry.second.required || node.attribute(entry.first); };
    return std::ranges::all_of(schema->attributes(), isGiven) &&
           std::ranges::all_of(node.attributes, [](const Attribute& given) { return given.reference.empty(); });
}

bool broadcastsAllOperands(std::string_view op) {
    static const std::unordered_set<std::string_view> operators{
        "Add",        "And",         "BitShift", "BitwiseAnd", "BitwiseOr",
        "BitwiseXor", "Div",         "Equal",    "Greater",    "GreaterOrEqual",
        "Less",       "LessOrEqual", "Max",      "Mean",       "Min",
        "Mod",        "Mul",         "Or",       "Pow",        "Sub",
        "Sum",        "Where",       "Xor"};
    return operators.contains(op);
}

/// Whether the formulas for its sizes also hold for empty and tiny tensors.
bool hasExactFormulas(std::string_view op) {
    static const std::unordered_set<std::string_view> operators{
        "Concat", "ConstantOfShape", "Flatten", "Pad", "Range", "Reshape", "Slice", "Split", "Tile", "TopK"};
    return operators.contains(op);
}

void forgetFormulas(const NodeView& view, Shape& shape) {
    for (Dim& dim : shape) {
        const auto hasIt = [&](const Facts* input) {
            return input && input->type.shape && std::ranges::count(*input->type.shape, dim) > 0;
        };
        if (!dim.isFixed() && std::ranges::none_of(view.inputs, hasIt)) {
            dim = {};
        }
    }
}

/// Inference guesses the sign of a formula that it divides.
bool dividesUnknownSigns(const NodeView& view) {
    const auto hasUnknownSign = [](const Element& x) {
        return !x.numerator.number() && !x.numerator.isSurelyAtLeast(0);
    };
    return (view.node.op == "Div" || view.node.op == "Mod") &&
           std::ranges::any_of(view.inputs, [&](const Facts* input) {
               return input->contents && std::ranges::any_of(*input->contents, hasUnknownSign);
           });
}

/// A formula knows nothing of rounding and wrapping, so only int64 may hold one.
void keepExactContents(Facts& facts) {
    const DType dtype = facts.type.dtype;
    const bool isFollowed = dtype == DType::Int64 || dtype == DType::Int32 || dtype == DType::Bool ||
                            dtype == DType::Float32 || dtype == DType::Float64;
    if (!isFollowed || !facts.type.fixedSizes()) {
        facts.contents.reset();
    }
    if (facts.contents && dtype != DType::Int64) {
        std::ranges::replace_if(*facts.contents, [](const Element& x) { return !x.numerator.number(); }, Element());
    }
}

void forgetItemShapes(Type& type) {
    for (Type& item : type.items) {
        item.shape.reset();
        forgetItemShapes(item);
    }
}

} // namespace

std::optional<Tensor> steadyTensor(const Model& model, ValueId value) {
    const Datum* data = constantOf(model, value);
    if (!data || model.annex.needs(value) || (data->isTensor() && data->tensor().isMissing())) {
        return std::nullopt;
    }
    return onnx_format::asTensor(*data);
}

bool slicesForwards(const NodeView& slice) {
    const std::optional<Sizes> steps = slice.numbers(4, {}, {});
    return steps && std::ranges::all_of(*steps, [](std::int64_t step) { return step > 0; });
}

SureFacts::SureFacts(const Model& model) : model_(model), main_(mainGraph(model)) {}

const Facts& SureFacts::of(ValueId id) {
    if (const auto found = facts_.find(id); found != facts_.end()) {
        return found->second;
    }
    if (const std::optional<Tensor> tensor = steadyTensor(model_, id)) {
        return record(id, inference::factsOfConstant(Datum::ofTensor(*tensor)));
    }
    Facts facts;
    // A run refuses inputs of other sizes than the declared ones. Some exporters declare 0 for any size.
    if (const Value& value = model_[id]; value.role == Value::Role::Input && value.graph == main_) {
        facts.type = value.type;
        if (facts.type.shape) {
            std::ranges::replace_if(*facts.type.shape, [](const Dim& dim) { return dim.size <= 0; }, Dim());
        }
    }
    return record(id, std::move(facts));
}

const Facts& SureFacts::record(ValueId id, Facts facts) {
    // No runtime loads a model with a wrong dtype, but a function may serve for several.
    if (const Value& value = model_[id];
        !facts.type.isKnown() && value.type.isTensor() && edits::rootOf(model_, value.graph) == main_) {
        facts.type = Type::tensor(value.type.dtype);
    }
    keepExactContents(facts);
    forgetItemShapes(facts.type);
    if (facts.type.shape) {
        for (Dim& dim : *facts.type.shape) {
            if (dim.isFixed()) {
                continue;
            }
            if (dim.symbol.empty()) {
                dim = symbols_.toDim(newSize());
            } else if (!symbols_.fromDim(dim).isSurelyAtLeast(0)) {
                dim = symbols_.toDim(sizeCalled(dim.symbol));
            }
        }
    }
    return facts_[id] = std::move(facts);
}

NodeView SureFacts::view(NodeId id) {
    const Node& node = model_[id];
    NodeView view{model_, node, effectiveOpset(model_, node.graph, node.domain), {}, symbols_};
    for (const ValueId input : node.inputs) {
        view.inputs.push_back(input ? &of(input) : nullptr);
    }
    return view;
}

bool SureFacts::infer(NodeId id) {
    const Node& node = model_[id];
    bool isStandard = isWellFormedStandard(model_, node);
    std::vector<Facts> results;
    try {
        if (isStandard && node.op == "Constant") {
            return true;
        }
        if (isStandard) {
            results = subgraphs(model_, id).empty() ? inferStandard(id) : inferBranches(node);
        }
    } catch (const std::runtime_error&) {
        // It may lie in a branch that is never taken.
        isStandard = false;
    }
    results.resize(node.outputs.size());
    for (std::size_t slot = 0; slot < results.size(); ++slot) {
        if (node.outputs[slot]) {
            record(node.outputs[slot], std::move(results[slot]));
        }
    }
    return isStandard;
}

std::vector<Facts> SureFacts::inferBranches(const Node& node) {
    std::vector<Facts> results;
    if (node.op != "If") {
        return results;
    }
    const std::vector<ValueId>& first = model_[node.attribute("then_branch")->graph()].outputs;
    const std::vector<ValueId>& second = model_[node.attribute("else_branch")->graph()].outputs;
    for (std::size_t slot = 0; slot < std::min(first.size(), second.size()) && first[slot] && second[slot]; ++slot) {
        results.push_back({of(first[slot]).type});
        inference::generalise(results.back().type, of(second[slot]).type);
    }
    return results;
}

std::vector<Facts> SureFacts::inferStandard(NodeId id) {
    NodeView node = view(id);
    const std::string& op = node.node.op;
    Facts target;
    if (op == "Reshape") {
        target = resolvedTarget(node);
        node.inputs[1] = &target;
    }
    std::vector<Facts> results = inferOperator(node, registeredSchema(op, node.node.domain, node.opset), {});
    for (Facts& result : results) {
        if (dividesUnknownSigns(node)) {
            result.contents.reset();
        }
        if (!result.type.shape) {
            continue;
        }
        Shape& shape = *result.type.shape;
        if (const auto sizes = broadcastShape(node)) {
            shape.clear();
            std::ranges::transform(*sizes, std::back_inserter(shape),
                                   [&](const Symbolic& size) { return symbols_.toDim(size); });
        } else if (op == "Slice" && !slicesForwards(node) && !node.inputs[0]->type.fixedSizes()) {
            shape = Shape(shape.size());
        } else if (!hasExactFormulas(op)) {
            forgetFormulas(node, shape);
        }
    }
    return results;
}

/// A computed size that turns out to be 0 or -1 means something else to Reshape.
Facts SureFacts::resolvedTarget(const NodeView& reshape) {
    Facts target = *reshape.inputs[1];
    target.contents = reshape.contents(1);
    const std::optional<SymbolicShape> data = reshape.shape(0);
    for (std::size_t axis = 0; target.contents && axis < target.contents->size(); ++axis) {
        Symbolic& size = (*target.contents)[axis].numerator;
        const bool isLiteral = size.isSurelyAtLeast(reshape.integer("allowzero", 0) != 0 ? 0 : 1);
        if (size.number() || isLiteral) {
            continue;
        }
        if (!size.isSurelyAtLeast(0) || !data) {
            size = newSize();
        } else if (axis < data->size()) {
            const Symbolic& copied = (*data)[axis];
            const bool isZeroAsWell = std::ranges::includes(broadcastParts(copied), broadcastParts(size)) ||
                                      (floorDivide(copied, size) * size).isSurely(copied);
            size = isZeroAsWell ? size : sizeCalled(fmt::format("{} or else {}", size.text(), copied.text()));
        }
    }
    return target;
}

Symbolic SureFacts::newSize() {
    return Symbolic::named(fmt::format("n{}", sizeCount_++), 0);
}

Symbolic SureFacts::sizeCalled(const std::string& description) {
    Symbolic& size = describedSizes_[description];
    return size.isKnown() ? size : size = newSize();
}

std::set<std::string> SureFacts::broadcastParts(const Symbolic& size) const {
    const auto found = broadcastParts_.find(size.text());
    return found == broadcastParts_.end() ? std::set{size.text()} : found->second;
}

/// Not their maximum, since 0 and 1 give 0.
Symbolic SureFacts::broadcast(const Symbolic& a, const Symbolic& b) {
    if (a.number() == 1 || (b.number() && b.number() != 1)) {
        return b;
    }
    if (a.number() || b.number() || a.isSurely(b)) {
        return a;
    }
    std::set<std::string> parts = broadcastParts(a);
    parts.merge(broadcastParts(b));
    if (!a.isKnown() || !b.isKnown() || parts.size() > mostBroadcastParts) {
        return {};
    }
    const Symbolic size = sizeCalled(fmt::format("{}", fmt::join(parts, " with ")));
    broadcastParts_.try_emplace(size.text(), std::move(parts));
    return size;
}

std::optional<SymbolicShape> SureFacts::broadcastShape(const NodeView& view) {
    const std::string& op = view.node.op;
    const bool isProduct = op == "MatMul" || op == "MatMulInteger";
    if (!isProduct && op != "Expand" && !broadcastsAllOperands(op)) {
        return std::nullopt;
    }
    SymbolicShape result;
    for (std::size_t slot = 0; slot < (isProduct ? 2 : view.inputs.size()); ++slot) {
        std::optional<SymbolicShape> shape = op == "Expand" && slot == 1 ? view.operand(1) : view.shape(slot);
        if (!shape || (isProduct && shape->size() < 2)) {
            return std::nullopt;
        }
        if (isProduct) {
            (*shape)[shape->size() - 1 - slot] = 1;
        }
        result.insert(result.begin(), std::max(shape->size(), result.size()) - result.size(), Symbolic(1));
        std::transform(shape->rbegin(), shape->rend(), result.rbegin(), result.rbegin(),
                       [&](const Symbolic& a, const Symbolic& b) { return broadcast(a, b); });
    }
    return result;
}

std::optional<SymbolicShape> SureFacts::shape(ValueId value) {
    const std::optional<Shape>& dims = of(value).type.shape;
    if (!dims) {
        return std::nullopt;
    }
    SymbolicShape sizes;
    std::ranges::transform(*dims, std::back_inserter(sizes), [&](const Dim& dim) { return symbols_.fromDim(dim); });
    return sizes;
}

bool SureFacts::haveSameShape(ValueId a, ValueId b) {
    return of(a).type.shape && of(a).type.shape == of(b).type.shape;
}

std::optional<Tensor> SureFacts::wholeNumbers(ValueId value) {
    const Facts& facts = of(value);
    if (!facts.contents || isFloat(facts.type.dtype)) {
        return std::nullopt;
    }
    Sizes numbers;
    for (const Element& element : *facts.contents) {
        if (!element.numerator.number()) {
            return std::nullopt;
        }
        numbers.push_back(*element.numerator.number());
    }
    return tensorFromInts(facts.type.dtype, *facts.type.fixedSizes(), numbers);
}

} // namespace graphloupe::simplification
