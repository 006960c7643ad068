#include "core/edit/selectors.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/name_index.h"
#include "core/formats/literal.h"
#include "core/ir/lookup.h"

#include <nlohmann/json.hpp>

namespace graphloupe::edits {
namespace {

using nlohmann::json;

template <typename Element>
Id<Element> byId(const Model& model, const json& selector, std::string_view what) {
    if (!selector.is_object() || !selector.contains("id") || !selector["id"].is_number_unsigned()) {
        fail("expected the name of a {}, but found {}", what, printable(jsonText(selector, -1)));
    }
    const Id<Element> id{
        static_cast<std::uint32_t>(std::min<std::uint64_t>(selector["id"].get<std::uint64_t>(), UINT32_MAX))};
    if (!model.contains(id)) {
        fail("the model has no {} with the id {}", what, jsonText(selector["id"]));
    }
    return id;
}

bool fitsInJson(const std::string& name) {
    return !name.empty() && printable(name) == name;
}

/// Those of the innermost graph that has any, from `graph` outwards.
template <typename Element>
std::vector<Id<Element>> innermostOf(const Model& model, GraphId graph, const std::vector<Id<Element>>& elements) {
    std::vector<Id<Element>> found;
    for (std::uint32_t depth = 0; graph && found.empty() && depth < model.graphLimit(); ++depth) {
        std::ranges::copy_if(elements, std::back_inserter(found),
                             [&](Id<Element> element) { return model[element].graph == graph; });
        graph = model[graph].parent;
    }
    return found;
}

/// Those that have the name, or that define a value of that name.
std::vector<NodeId> nodesCalled(NameIndex& names, const std::string& name) {
    std::vector<NodeId> nodes = names.nodesNamed(name);
    for (const ValueId value : names.valuesNamed(name)) {
        const NodeId producer = names.model()[value].producer;
        if (producer && names.model()[producer].name != name) {
            nodes.push_back(producer);
        }
    }
    return nodes;
}

} // namespace

Selectors::Selectors(NameIndex& names, GraphId scope) : names_(names), model_(names.model()), scope_(scope) {}

Selectors::Selectors(const Model& model, GraphId scope)
    : ownNames_(std::make_shared<NameIndex>(model)), names_(*ownNames_), model_(model), scope_(scope) {}

// Only a name that repeats within one graph needs a walk, to find which element comes first.
ValueId Selectors::valueInScope(const std::string& name) {
    std::vector<ValueId> values = names_.valuesNamed(name);
    std::erase_if(values, [&](ValueId value) { return model_[value].role == Value::Role::Undefined; });
    values = innermostOf(model_, scope_ ? scope_ : model_.entry, values);
    return values.empty()       ? ValueId()
           : values.size() == 1 ? values[0]
                                : findValue(model_, name, model_[values[0]].graph);
}

NodeId Selectors::nodeInScope(const std::string& name) {
    const std::vector<NodeId> nodes = innermostOf(model_, scope_ ? scope_ : model_.entry, nodesCalled(names_, name));
    return nodes.empty() ? NodeId() : nodes.size() == 1 ? nodes[0] : findNode(model_, name, model_[nodes[0]].graph);
}

ValueId Selectors::value(const json& selector) {
    if (!selector.is_string()) {
        hasSeenId_ = true;
        return byId<Value>(model_, selector, "value");
    }
    const std::string name = selector;
    if (const ValueId found = valueInScope(name)) {
        return found;
    }
    const std::vector<ValueId> others = names_.valuesNamed(name);
    const bool isClear = others.size() == 1 && (!scope_ || model_[others[0]].graph == scope_);
    return isClear ? others[0] : findValue(model_, name, scope_);
}

NodeId Selectors::node(const json& selector) {
    if (!selector.is_string()) {
        hasSeenId_ = true;
        return byId<Node>(model_, selector, "node");
    }
    const std::string name = selector;
    if (const NodeId found = nodeInScope(name)) {
        return found;
    }
    const std::vector<NodeId> others = nodesCalled(names_, name);
    return others.size() == 1 && !scope_ ? others[0] : findNode(model_, name, scope_);
}

GraphId Selectors::graph(const Model& model, const json& selector) {
    return selector.is_string() ? findGraph(model, selector.get<std::string>()) : byId<Graph>(model, selector, "graph");
}

json Selectors::of(ValueId value) {
    if (!value) {
        return nullptr;
    }
    const std::string& name = model_[value].name;
    return fitsInJson(name) && valueInScope(name) == value ? json(name) : json{{"id", value.index}};
}

json Selectors::of(NodeId node) {
    const std::string name = nodeLabel(model_, node);
    return fitsInJson(name) && nodeInScope(name) == node ? json(name) : json{{"id", node.index}};
}

json Selectors::of(const Model& model, GraphId graph) {
    const std::string name = graphLabel(model, graph);
    return fitsInJson(name) && findGraph(model, name) == graph ? json(name) : json{{"id", graph.index}};
}

} // namespace graphloupe::edits
