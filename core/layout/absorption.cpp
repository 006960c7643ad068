#include "core/layout/absorption.h"

#include "core/formats/size_expression.h"
#include "core/ir/dialect.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

namespace graphloupe {
namespace {

using Role = OperatorRole;

class Absorption {
public:
    explicit Absorption(const Model& model) : model_(model), dependences_(model.nodeLimit(), Dependence::Data) {}

    void visit(std::span<const NodeId> nodes) {
        for (const NodeId id : nodes) {
            const Dependence own = dependenceOf(model_[id]);
            dependences_[id.index] = own == Dependence::Data || isGraphOutput(model_[id]) ? Dependence::Data : own;
        }
    }

    std::vector<Dependence> result() { return std::move(dependences_); }

private:
    Dependence dependenceOf(ValueId id) const {
        if (!id || model_[id].constant) {
            return Dependence::Constants;
        }
        return model_[id].producer ? dependences_[model_[id].producer.index] : Dependence::Data;
    }

    /// Its formula says all there is to say, unless that has a symbol which the data decide.
    bool givesKnownSize(const Node& node) const {
        const std::string_view formula =
            node.outputs.size() == 1 && node.outputs[0] ? formulaOf(model_[node.outputs[0]].type) : "";
        return !formula.empty() && std::ranges::all_of(symbolsIn(formula), [&](const std::string& symbol) {
            return std::ranges::count(model_.inputRules.ranges, symbol, &DimensionRange::symbol) > 0;
        });
    }

    Dependence dependenceOf(const Node& node) const {
        if (givesKnownSize(node)) {
            return Dependence::Constants;
        }
        if (node.inputs.empty()) {
            const bool constant =
                node.outputs.size() == 1 && node.outputs[0] &&
                (constantOf(model_, node.outputs[0]) || traitsOf(model_, node).commonName == "constant");
            return constant || traitsOf(model_, node).role == Role::Container ? Dependence::Constants
                                                                              : Dependence::Data;
        }
        Dependence inputs = Dependence::Constants;
        for (const ValueId input : node.inputs) {
            inputs = std::max(inputs, dependenceOf(input));
        }
        const ValueId first = node.inputs.front();
        switch (traitsOf(model_, node).role) {
        case Role::Container: return feedsOnlyState(node) ? Dependence::Constants : inputs;
        case Role::Identity: return inputs;
        case Role::GetField:
        case Role::LoadWeight:
            return first && model_[first].role == Value::Role::Input ? Dependence::Constants : dependenceOf(first);
        case Role::OrderState: return Dependence::Constants;
        case Role::ShapeOf: return Dependence::Shapes;
        case Role::Fill:
        case Role::Arithmetic:
            return inputs != Dependence::Data && handlesShapes(node, inputs) ? Dependence::Shapes : Dependence::Data;
        case Role::Plain: break;
        }
        return Dependence::Data;
    }

    /// Tells arithmetic on sizes from that on weights, and from a real tensor that is made from its sizes.
    bool handlesShapes(const Node& node, Dependence inputs) const {
        if (traitsOf(model_, node).role == Role::Fill) {
            const Datum* fill = node.attribute("value");
            return fill != nullptr && fill->isTensor() && fill->tensor().dtype == DType::Int64;
        }
        return std::ranges::all_of(node.inputs, [&](ValueId input) {
            if (!input || dependenceOf(input) == Dependence::Shapes) {
                return true;
            }
            const Datum* constant = constantOf(model_, input);
            if (constant == nullptr) {
                return model_[input].producer &&
                       traitsOf(model_, model_[model_[input].producer]).role == Role::Container;
            }
            return !constant->isTensor() || constant->tensor().dtype == DType::Int64 ||
                   (inputs == Dependence::Shapes && constant->tensor().sizes.empty());
        });
    }

    bool feedsOnlyState(const Node& node) const {
        return node.outputs.size() == 1 && node.outputs[0] && !model_[node.outputs[0]].uses.empty() &&
               std::ranges::all_of(model_[node.outputs[0]].uses, [&](const Use& use) {
                   return use.node && traitsOf(model_, model_[use.node]).role == Role::OrderState;
               });
    }

    bool isGraphOutput(const Node& node) const {
        return std::ranges::any_of(node.outputs, [&](ValueId output) {
            return output && std::ranges::any_of(model_[output].uses,
                                                 [&](const Use& use) { return !use.node && use.graph == node.graph; });
        });
    }

    const Model& model_;
    std::vector<Dependence> dependences_;
};

constexpr std::size_t mostItems = 6;

/// Slices say "to the end" with the largest integer.
std::string withoutLimits(const std::string& number) {
    return number == "9223372036854775807"                                        ? "max"
           : number == "-9223372036854775807" || number == "-9223372036854775808" ? "min"
                                                                                  : number;
}

std::string tensorText(const Tensor& tensor) {
    const auto* missing = std::get_if<MissingData>(&tensor.storage);
    if (missing != nullptr && !missing->sizesKnown) {
        return "?";
    }
    if (tensor.sizes.size() > 1 || !tensor.isSmallAndWhole(isFloat(tensor.dtype) ? 1 : int{mostItems})) {
        return sizesText(tensor.sizes);
    }
    std::vector<std::string> items;
    for (std::int64_t i = 0; i < tensor.elementCount(); ++i) {
        items.push_back(isFloat(tensor.dtype) ? fmt::format("{:.5g}", toDoubles(tensor)[i])
                                              : withoutLimits(elementText(tensor, i)));
    }
    return tensor.sizes.empty() ? items.front() : fmt::format("[{}]", fmt::join(items, ", "));
}

std::string constantText(const Model& model, const Datum& datum) {
    switch (datum.kind()) {
    case Datum::Kind::Tensor: return tensorText(datum.tensor());
    case Datum::Kind::Float: return fmt::format("{:.5g}", datum.asFloat());
    case Datum::Kind::Graph: return model.contains(datum.graph()) ? graphLabel(model, datum.graph()) : "?";
    case Datum::Kind::Symbol: return model.dialect().isToken(datum) ? "" : datum.text();
    case Datum::Kind::Object: return "self";
    default: return withoutLimits(datumText(datum, 60));
    }
}

std::string inlineText(const Model& model, ValueId id, int depth);

std::string producerText(const Model& model, const Node& node, int depth) {
    const auto operand = [&](std::size_t slot) { return inlineText(model, node.inputs[slot], depth + 1); };
    switch (traitsOf(model, node).role) {
    case Role::Container: {
        std::vector<std::string> items;
        for (std::size_t slot = 0; slot < std::min(node.inputs.size(), mostItems); ++slot) {
            items.push_back(operand(slot));
        }
        return fmt::format("[{}{}]", fmt::join(items, ", "), node.inputs.size() > mostItems ? ", …" : "");
    }
    case Role::GetField: {
        const Datum* name = node.attribute("name");
        const std::string field = name != nullptr && name->is(Datum::Kind::String) ? name->text()
                                  : node.inputs.size() > 1                         ? operand(1)
                                                                                   : "?";
        const bool isNested = !node.inputs.empty() && node.inputs[0] && model[node.inputs[0]].producer;
        return isNested ? operand(0) + "." + field : field;
    }
    case Role::Identity:
    case Role::LoadWeight: return node.inputs.empty() ? "?" : operand(0);
    case Role::OrderState: return {};
    default: break;
    }
    if (node.inputs.empty()) {
        return node.attributes.empty() ? "None" : constantText(model, node.attributes.front().value);
    }
    return depth == 0 ? "from shapes" : "…";
}

std::string inlineText(const Model& model, ValueId id, int depth) {
    if (!id || depth > 5) {
        return "…";
    }
    const Value& value = model[id];
    if (const Datum* constant = value.constant ? &*value.constant : constantOf(model, id)) {
        return constantText(model, *constant);
    }
    if (!formulaOf(value.type).empty()) {
        return std::string(formulaOf(value.type));
    }
    if (value.producer) {
        return producerText(model, model[value.producer], depth);
    }
    return value.type.shape ? shapeText(*value.type.shape) : value.name;
}

} // namespace

std::vector<Dependence> findDependences(const Model& model, GraphId graph, std::span<const NodeId> order) {
    std::vector<GraphId> around;
    for (GraphId outer = model[graph].parent; model.contains(outer) && around.size() < model.graphLimit();
         outer = model[outer].parent) {
        around.push_back(outer);
    }
    Absorption absorption(model);
    for (; !around.empty(); around.pop_back()) {
        absorption.visit(model[around.back()].nodes);
    }
    absorption.visit(order);
    return absorption.result();
}

std::string inlineText(const Model& model, ValueId value) {
    return inlineText(model, value, 0);
}

} // namespace graphloupe
