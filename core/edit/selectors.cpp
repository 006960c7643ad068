#include "core/edit/selectors.h"

#include "core/base/error.h"
#include "core/base/text.h"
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

} // namespace

const Selectors::Names& Selectors::namesIn(GraphId graph) {
    const auto [found, isNew] = names_.try_emplace(graph);
    Names& names = found->second;
    if (isNew) {
        for (const NodeId node : model_[graph].nodes) {
            names.nodes.try_emplace(model_[node].name, node);
        }
        for (const ValueId value : definedValues(model_, graph)) {
            names.values.try_emplace(model_[value].name, value);
            if (model_[value].producer) {
                names.nodes.try_emplace(model_[value].name, model_[value].producer);
            }
        }
        names.nodes.erase("");
        names.values.erase("");
    }
    return names;
}

template <typename Element>
Id<Element> Selectors::find(const std::string& name, std::unordered_map<std::string, Id<Element>> Names::* table) {
    GraphId graph = scope_ ? scope_ : model_.entry;
    for (std::uint32_t depth = 0; graph && depth < model_.graphLimit(); graph = model_[graph].parent, ++depth) {
        const auto& elements = namesIn(graph).*table;
        if (const auto found = elements.find(name); found != elements.end()) {
            return found->second;
        }
    }
    return {};
}

ValueId Selectors::value(const json& selector) {
    if (!selector.is_string()) {
        hasSeenId_ = true;
        return byId<Value>(model_, selector, "value");
    }
    const ValueId found = find(selector, &Names::values);
    return found ? found : findValue(model_, selector.get<std::string>(), scope_);
}

NodeId Selectors::node(const json& selector) {
    if (!selector.is_string()) {
        hasSeenId_ = true;
        return byId<Node>(model_, selector, "node");
    }
    const NodeId found = find(selector, &Names::nodes);
    return found ? found : findNode(model_, selector.get<std::string>(), scope_);
}

GraphId Selectors::graph(const Model& model, const json& selector) {
    return selector.is_string() ? findGraph(model, selector.get<std::string>()) : byId<Graph>(model, selector, "graph");
}

json Selectors::of(ValueId value) {
    if (!value) {
        return nullptr;
    }
    const std::string& name = model_[value].name;
    return fitsInJson(name) && find(name, &Names::values) == value ? json(name) : json{{"id", value.index}};
}

json Selectors::of(NodeId node) {
    const std::string name = nodeLabel(model_, node);
    return fitsInJson(name) && find(name, &Names::nodes) == node ? json(name) : json{{"id", node.index}};
}

json Selectors::of(const Model& model, GraphId graph) {
    const std::string name = graphLabel(model, graph);
    return fitsInJson(name) && findGraph(model, name) == graph ? json(name) : json{{"id", graph.index}};
}

} // namespace graphloupe::edits
