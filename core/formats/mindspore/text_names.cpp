#include "core/formats/mindspore/text_names.h"

#include "core/base/text.h"
#include "core/formats/mindspore/conventions.h"
#include "core/formats/mindspore/text_types.h"
#include "core/ir/traversal.h"

namespace graphloupe::mindspore {
namespace {

/// `para3` of `para3_x`. Empty for other names, and for `para0_x`, which late dumps call every inner parameter.
std::string parameterNumber(std::string_view name) {
    Scanner scanner(name);
    if (!scanner.accept("para") || scanner.peek() == '0' || scanner.takeWhile(isDigit).empty()) {
        return {};
    }
    return scanner.atEnd() || scanner.peek() == '_' ? std::string(scanner.since(0)) : std::string();
}

/// A variable that merges two branches is used as `phi_x` or `фx` and declared as `x`.
std::string withoutMergeMark(std::string name) {
    for (const std::string_view mark : {"phi_", "ф", "Φ"}) {
        if (const std::size_t place = name.find(mark); place != std::string::npos) {
            return name.erase(place, mark.size());
        }
    }
    return name;
}

bool namesGraphs(const Datum& literal) {
    return literal.hasItems() ? std::ranges::any_of(literal.items(), namesGraphs) : !missingGraphName(literal).empty();
}

} // namespace

void TextNames::defineGraph(GraphId graph, std::string parentName) {
    values_.resize(model_.graphLimit());
    parentNames_.resize(model_.graphLimit());
    parentNames_[graph.index] = std::move(parentName);
    graphs_[model_[graph].name] = graph;
}

void TextNames::defineValue(ValueId id) {
    const Value& value = model_[id];
    values_[value.graph.index][value.name] = id;
    if (std::string number = parameterNumber(value.name); !number.empty()) {
        const auto [entry, isNew] = numberedParameters_.emplace(std::move(number), id);
        entry->second = isNew ? id : ValueId();
    }
}

GraphId TextNames::firstGraph(std::string_view name) const {
    for (GraphId graph{0}; graph.index < model_.graphLimit(); ++graph.index) {
        if (model_[graph].name == name) {
            return graph;
        }
    }
    return {};
}

ValueId TextNames::operand(OperandText text, Use use) {
    if (text.kind == OperandText::Kind::Literal && !namesGraphs(text.literal)) {
        return addLiteral(std::move(text), use.graph);
    }
    if (const ValueId local = text.kind == OperandText::Kind::Value ? findIn(use.graph, text.name) : ValueId()) {
        return local;
    }
    pending_.push_back({std::move(text), use});
    return {};
}

void TextNames::call(NodeId node, std::string graphName, std::size_t offset) {
    calls_.push_back({node, std::move(graphName), offset});
}

void TextNames::noteOperandType(Use use, std::string_view type) {
    const std::vector<ValueId>& slots = use.node ? model_[use.node].inputs : model_[use.graph].outputs;
    if (use.slot >= slots.size()) {
        return;
    }
    if (slots[use.slot]) {
        learnType(slots[use.slot], type);
        return;
    }
    // The slots of the latest statement are the last to be pending, in their order.
    const auto found = std::ranges::partition_point(pending_, [&](const Pending& pending) {
        return pending.use.node != use.node || pending.use.graph != use.graph || pending.use.slot < use.slot;
    });
    if (found != pending_.end() && found->use == use) {
        found->type = type;
    }
}

void TextNames::finish() {
    std::vector<GraphId> parents(model_.graphLimit());
    for (const GraphId graph : model_.graphs()) {
        const auto parent = graphs_.find(parentNames_[graph.index]);
        if (!parentNames_[graph.index].empty() && parent != graphs_.end()) {
            parents[graph.index] = parent->second;
        }
    }
    nestGraphs(model_, parents);
    for (const PendingCall& call : calls_) {
        Node& node = model_.edit(call.node);
        node.callee = graphNamed(call.graphName, call.node, call.offset);
        if (!node.callee) {
            node.setAttribute(missingCalleeAttribute, Datum::ofString(call.graphName));
        }
    }
    for (Pending& pending : pending_) {
        resolve(pending);
    }
    deriveNesting(model_);
}

GraphId TextNames::graphNamed(const std::string& name, NodeId user, std::size_t offset) {
    const auto [entry, isMissing] = graphs_.try_emplace(name);
    if (isMissing) {
        warn(fmt::format("unresolved call: the dump does not define the graph '{}'", printable(name)), user, offset);
    }
    return entry->second;
}

Datum TextNames::withGraphs(const Datum& literal, const Pending& pending) {
    if (literal.is(Datum::Kind::Tuple) || literal.is(Datum::Kind::List)) {
        std::vector<Datum> items;
        for (const Datum& item : literal.items()) {
            items.push_back(withGraphs(item, pending));
        }
        return literal.is(Datum::Kind::Tuple) ? Datum::ofTuple(std::move(items)) : Datum::ofList(std::move(items));
    }
    const std::string name(missingGraphName(literal));
    const GraphId graph = name.empty() ? GraphId() : graphNamed(name, pending.use.node, pending.text.offset);
    return graph ? Datum::ofGraph(graph) : literal;
}

ValueId TextNames::addLiteral(OperandText text, GraphId graph) {
    const ValueId id = model_.addConstant(graph, {}, std::move(text.literal));
    Value& value = model_.edit(id);
    value.residue = std::move(text.name);
    value.span = lines_.span(text.offset, text.offset);
    return id;
}

ValueId TextNames::findIn(GraphId graph, const std::string& name) const {
    const auto found = values_[graph.index].find(name);
    return found == values_[graph.index].end() ? ValueId() : found->second;
}

ValueId TextNames::findParameter(const Pending& pending) const {
    const std::string& name = pending.text.name;
    if (const ValueId later = findIn(pending.use.graph, name); later || !name.starts_with("para")) {
        return later;
    }
    // Only its number is sure: one parameter is printed under several names.
    if (const auto found = numberedParameters_.find(parameterNumber(name));
        found != numberedParameters_.end() && found->second) {
        return found->second;
    }
    for (const std::string& spelling : {name, withoutMergeMark(name)}) {
        for (GraphId graph = pending.use.graph; graph; graph = model_[graph].parent) {
            if (const ValueId value = findIn(graph, spelling)) {
                return value;
            }
        }
    }
    return findIn(model_.entry, name);
}

ValueId TextNames::findOuterValue(const Pending& pending) {
    const std::string& name = pending.text.name;
    const auto named = graphs_.find(pending.text.graph);
    const GraphId graph = named == graphs_.end() ? GraphId() : named->second;
    if (!graph || name.starts_with('%')) {
        return graph ? findIn(graph, name.substr(1)) : ValueId();
    }
    const auto [debugNames, isNew] = debugNames_.try_emplace(graph);
    for (std::size_t index = 0; isNew && index < model_[graph].nodes.size(); ++index) {
        const Node& node = model_[model_[graph].nodes[index]];
        debugNames->second[node.name].push_back(node.outputs[0]);
    }
    std::vector<ValueId> candidates = debugNames->second[name];
    if (candidates.empty()) {
        const ValueId parameter = name.starts_with("para") ? findIn(graph, name) : ValueId();
        return parameter ? parameter : findParameter({{.name = name}, {.graph = graph}});
    }
    const ValueId last = candidates.back();
    if (const Type type = parseType(pending.type); candidates.size() > 1 && !pending.type.empty() && type.isKnown()) {
        std::erase_if(candidates, [&](ValueId value) { return model_[value].type != type; });
    }
    const ValueId chosen = candidates.empty() ? last : candidates.back();
    if (candidates.size() != 1) {
        warn(fmt::format("several nodes of '{}' are called '{}'; this is taken to mean %{}",
                         printable(pending.text.graph), printable(name), printable(model_[chosen].name)),
             pending.use.node, pending.text.offset);
    }
    return chosen;
}

void TextNames::resolve(Pending& pending) {
    OperandText& text = pending.text;
    if (text.kind == OperandText::Kind::Literal) {
        text.literal = withGraphs(text.literal, pending);
        text.name.clear();
        model_.redirect(pending.use, addLiteral(std::move(text), pending.use.graph));
        return;
    }
    const bool isOuter = text.kind == OperandText::Kind::OuterValue;
    ValueId value = isOuter ? findOuterValue(pending) : findParameter(pending);
    if (!value) {
        const std::string name = isOuter ? fmt::format("{}:{}", text.graph, text.name) : text.name;
        ValueId& undefined = values_[pending.use.graph.index][name];
        if (!undefined) {
            undefined = model_.addUndefined(pending.use.graph, name);
            warn(fmt::format("the dump does not define '{}'", printable(name)), pending.use.node, text.offset);
            model_.diagnostics.back().value = undefined;
        }
        value = undefined;
    }
    model_.redirect(pending.use, value);
    learnType(value, pending.type);
}

void TextNames::learnType(ValueId value, std::string_view type) {
    if (!type.empty() && !model_[value].type.isKnown() && !model_[value].constant) {
        model_.edit(value).type = parseType(type);
    }
}

void TextNames::warn(std::string message, NodeId node, std::size_t offset) {
    model_.diagnostics.push_back(lines_.diagnostic(Severity::Warning, std::move(message), offset));
    model_.diagnostics.back().node = node;
}

} // namespace graphloupe::mindspore
