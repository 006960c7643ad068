#include "core/ir/lookup.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/dialect.h"

#include <algorithm>

namespace graphloupe {
namespace {

std::vector<GraphId> searchOrder(const Model& model, GraphId within) {
    if (within) {
        return {within};
    }
    std::vector<GraphId> graphs = model.graphs();
    std::ranges::stable_partition(graphs, [&](GraphId graph) { return graph == model.entry; });
    return graphs;
}

std::string placeText(const Model& model, GraphId within) {
    return within ? fmt::format("graph '{}'", printable(graphLabel(model, within))) : "the model";
}

} // namespace

std::vector<ValueId> definedValues(const Model& model, GraphId graph) {
    std::vector<ValueId> values = model[graph].inputs;
    std::ranges::copy_if(model[graph].constants, std::back_inserter(values),
                         [&](ValueId value) { return model[value].role == Value::Role::Constant; });
    for (const NodeId node : model[graph].nodes) {
        std::ranges::copy_if(model[node].outputs, std::back_inserter(values), [](ValueId id) { return bool(id); });
    }
    return values;
}

ValueId findValue(const Model& model, std::string_view name, GraphId within) {
    for (const GraphId graph : searchOrder(model, within)) {
        for (const ValueId value : definedValues(model, graph)) {
            if (!name.empty() && model[value].name == name) {
                return value;
            }
        }
    }
    for (ValueId value{0}; !name.empty() && value.index < model.valueLimit(); ++value.index) {
        const Value& undefined = model[value];
        if (model.contains(value) && undefined.name == name && (!within || undefined.graph == within)) {
            return value;
        }
    }
    fail("{} has no value named '{}'", placeText(model, within), printable(name));
}

NodeId findNode(const Model& model, std::string_view name, GraphId within) {
    const auto isNamed = [&](NodeId node) { return !name.empty() && model[node].name == name; };
    const auto definesName = [&](NodeId node) {
        return std::ranges::any_of(model[node].outputs,
                                   [&](ValueId value) { return value && !name.empty() && model[value].name == name; });
    };
    for (const GraphId graph : searchOrder(model, within)) {
        const std::vector<NodeId>& nodes = model[graph].nodes;
        auto found = std::ranges::find_if(nodes, isNamed);
        if (found == nodes.end()) {
            found = std::ranges::find_if(nodes, definesName);
        }
        if (found != nodes.end()) {
            return *found;
        }
    }
    fail("{} has no node named '{}', and none that defines such a value", placeText(model, within), printable(name));
}

GraphId findGraph(const Model& model, std::string_view name) {
    for (const GraphId graph : searchOrder(model, {})) {
        if (graphLabel(model, graph) == name) {
            return graph;
        }
    }
    fail("the model has no graph or function named '{}'", printable(name));
}

std::string nodeLabel(const Model& model, NodeId id) {
    const Node& node = model[id];
    if (!node.name.empty()) {
        return node.name;
    }
    for (const ValueId output : node.outputs) {
        if (output && !model[output].name.empty()) {
            return model[output].name;
        }
    }
    return node.op.empty() ? "node" : node.op;
}

std::string graphLabel(const Model& model, GraphId id) {
    const Graph& graph = model[id];
    if (!graph.name.empty()) {
        return graph.name;
    }
    if (!graph.owner) {
        return id == model.entry ? "main" : fmt::format("graph{}", id.index);
    }
    const std::vector<Attribute>& attributes = model[graph.owner].attributes;
    const auto holder = std::ranges::find(attributes, Datum::ofGraph(id), &Attribute::value);
    return fmt::format("{}/{}", nodeLabel(model, graph.owner),
                       holder == attributes.end() ? fmt::format("graph{}", id.index) : holder->name);
}

const Datum* constantOf(const Model& model, ValueId id) {
    if (!id) {
        return nullptr;
    }
    const Value& value = model[id];
    if (value.role == Value::Role::Constant) {
        return &*value.constant;
    }
    return value.producer ? model.dialect().constantIn(model[value.producer]) : nullptr;
}

std::int64_t opsetVersion(const Model& model, GraphId graph, std::string_view domain) {
    while (graph && model[graph].owner) {
        graph = model[model[graph].owner].graph;
    }
    const std::string_view defaultDomain = conventionsOf(model).defaultDomain;
    const auto canonical = [&](std::string_view name) { return name.empty() ? defaultDomain : name; };
    const auto versionIn = [&](const std::vector<Opset>& opsets) {
        std::int64_t version = 0;
        for (const Opset& opset : opsets) {
            // Where a domain is listed twice, ONNX Runtime and the checker take the last.
            version = canonical(opset.domain) == canonical(domain) ? opset.version : version;
        }
        return version;
    };
    const std::int64_t own = graph ? versionIn(model[graph].opsets) : 0;
    return own != 0 ? own : versionIn(model.opsets);
}

std::string domainLabel(const Model& model, const std::string& domain) {
    return domain.empty() ? std::string(conventionsOf(model).defaultDomain) : domain;
}

} // namespace graphloupe
