#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/constants.h"
#include "core/edit/editor.h"
#include "core/edit/fragment.h"
#include "core/edit/operations.h"
#include "core/edit/rewriter.h"
#include "core/edit/wiring.h"
#include "core/formats/literal.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"

#include <nlohmann/json.hpp>

namespace graphloupe::edits {
namespace {

using nlohmann::json;

/// Builds what writeFragment wrote.
class FragmentReader {
public:
    explicit FragmentReader(Entry& entry) : entry_(entry), model_(entry.model), names_(entry.editor.names) {}

    void read() {
        const json functions = entry_.has("functions") ? entry_.list("functions") : json::array();
        std::vector<bool> isNew;
        for (const json& function : functions) {
            const GraphId present = functionNamedLike(function);
            isNew.push_back(!present);
            functions_.push_back(present ? present : model_.addGraph({}));
        }
        for (std::size_t i = 0; i < functions.size(); ++i) {
            if (isNew[i]) {
                fillGraph(functions_[i], functions[i]);
            }
        }
        const std::vector<NodeId> nodes = fillBody(entry_.graph(), entry_.list("weights"), entry_.list("nodes"));
        if (entry_.has("opsets")) {
            convertBody(nodes, entry_.at("opsets"));
        }
        for (std::size_t i = 0; i < functions.size(); ++i) {
            if (isNew[i]) {
                convertFunction(functions_[i]);
            }
        }
    }

private:
    /// The pass takes these arguments, which no script can give, to convert just some nodes of one graph.
    void convertNodes(const std::vector<NodeId>& nodes, const Opset& from, std::int64_t to) {
        std::vector<std::int64_t> indices;
        for (const NodeId node : nodes) {
            if (model_.contains(node)) {
                indices.push_back(node.index);
            }
        }
        if (!indices.empty() && to != 0 && from.version != to) {
            Rewriter rewriter(entry_);
            passNamed("convert-opset")
                .run(rewriter, {{"nodes", Datum::ofInts(indices)},
                                {"domain", Datum::ofString(from.domain)},
                                {"from", Datum::ofInt(from.version)},
                                {"to", Datum::ofInt(to)}});
            entry_.editor.forget();
        }
    }

    void convertBody(const std::vector<NodeId>& nodes, const json& opsets) {
        std::map<std::string, std::int64_t> versions;
        for (const auto& [domain, version] : opsets.items()) {
            importDomain(model_, entry_.graph(), domain, countFromJson(version));
            // It may be listed under both of its names.
            versions[domain == conventionsOf(model_).defaultDomain ? "" : domain] = countFromJson(version);
        }
        for (const auto& [domain, version] : versions) {
            convertNodes(nodes, {domain, version}, opsetVersion(model_, entry_.graph(), domain));
        }
    }

    void convertFunction(GraphId function) {
        for (std::size_t i = 0; i < model_[function].opsets.size(); ++i) {
            const Opset own = model_[function].opsets[i];
            if (const std::int64_t version = opsetVersion(model_, {}, own.domain); version != 0) {
                convertNodes(model_[function].nodes, own, version);
                model_.edit(function).opsets[i].version = version;
            }
        }
    }

    /// Where functions are found by name, one of that name has to serve.
    GraphId functionNamedLike(const json& function) const {
        for (const GraphId graph : model_.topLevelGraphs()) {
            if (conventionsOf(model_).hasOpsets && model_[graph].name == textFromJson(function.at("name")) &&
                model_[graph].domain == textFromJson(function.at("domain"))) {
                return graph;
            }
        }
        return {};
    }

    ValueId declare(const json& definition, GraphId graph) {
        if (definition.is_null()) {
            return {};
        }
        const ValueId value = model_.addUndefined(graph, names_.forValue(textFromJson(definition.at("name"))),
                                                  typeFromJson(definition.at("type")));
        return values_[countFromJson(definition.at("number"))] = value;
    }

    ValueId operand(const json& written, GraphId graph) {
        if (written.is_null()) {
            return {};
        }
        if (written.contains("unconnected")) {
            return model_.addUndefined(graph, names_.forValue("unconnected"));
        }
        if (written.is_number() && !values_.contains(countFromJson(written))) {
            fail("the pasted nodes have no value number {}", jsonText(written));
        }
        return written.is_number() ? values_[countFromJson(written)] : entry_.selectors().value(written.at("value"));
    }

    GraphId function(const json& written) const {
        if (!written.is_number()) {
            return Selectors::graph(model_, written.at("existing"));
        }
        if (countFromJson(written) >= std::ssize(functions_)) {
            fail("the pasted nodes have no function number {}", jsonText(written));
        }
        return functions_[countFromJson(written)];
    }

    Datum datum(const json& written, NodeId owner = {}) {
        if (written.contains("function")) {
            return Datum::ofGraph(function(written["function"]));
        }
        if (!owner || !written.contains("graph")) {
            return datumFromJson(written);
        }
        const GraphId graph = model_.addGraph({.owner = owner, .parent = model_[owner].graph});
        fillGraph(graph, written["graph"]);
        return Datum::ofGraph(graph);
    }

    std::vector<Attribute> attributes(const json& list, NodeId owner = {}) {
        std::vector<Attribute> read;
        for (const json& attribute : list) {
            read.push_back({textFromJson(attribute.at("name")), datum(attribute.at("value"), owner),
                            textFromJson(attribute.at("reference")), textFromJson(attribute.value("proto", json("")))});
        }
        return read;
    }

    void fillSlots(const json& operands, NodeId node, GraphId graph) {
        for (std::uint32_t slot = 0; slot < operands.size(); ++slot) {
            const ValueId value = operand(operands.at(slot), graph);
            if (!node) {
                model_.addOutput(graph, {});
            }
            // Only a value from another graph can be out of reach, or close a cycle.
            if (value && model_[value].graph != graph) {
                entry_.editor.connect({node, graph, slot}, value);
            } else {
                model_.redirect({node, graph, slot}, value);
            }
        }
    }

    std::vector<NodeId> fillBody(GraphId graph, const json& weights, const json& nodes) {
        for (const json& weight : weights) {
            const auto input = values_.find(countFromJson(weight.at("number")));
            if (input != values_.end() && model_[input->second].graph == graph) {
                model_.defineAsConstant(input->second, graph, datum(weight.at("data")));
            } else {
                defineConstant(model_, declare(weight, graph), datum(weight.at("data")), names_);
            }
        }
        std::vector<NodeId> added;
        for (const json& written : nodes) {
            Node node{.op = textFromJson(written.at("operator")),
                      .domain = textFromJson(written.at("domain")),
                      .name = names_.forNode(textFromJson(written.at("name"))),
                      .scope = textFromJson(written.at("scope")),
                      .callee = written.at("callee").is_null() ? GraphId() : function(written["callee"])};
            for (const json& output : written.at("outputs")) {
                node.outputs.push_back(declare(output, graph));
            }
            added.push_back(model_.addNode(graph, std::move(node)));
        }
        for (std::size_t i = 0; i < added.size(); ++i) {
            fillSlots(nodes.at(i).at("inputs"), added[i], graph);
            model_.edit(added[i]).attributes = attributes(nodes.at(i).at("attributes"), added[i]);
        }
        return added;
    }

    void fillGraph(GraphId id, const json& written) {
        Graph& graph = model_.edit(id);
        graph.name = textFromJson(written.at("name"));
        graph.domain = textFromJson(written.at("domain"));
        graph.attributes = attributes(written.at("attributes"));
        for (const auto& [domain, version] : written.at("opsets").items()) {
            graph.opsets.push_back({domain, countFromJson(version)});
        }
        for (const json& input : written.at("inputs")) {
            model_.defineAsInput(declare(json(input.get<json::object_t>()), id), id);
        }
        fillBody(id, written.at("weights"), written.at("nodes"));
        fillSlots(written.at("outputs"), {}, id);
    }

    Entry& entry_;
    Model& model_;
    NameIndex& names_;
    std::map<std::int64_t, ValueId> values_;
    std::vector<GraphId> functions_;
};

} // namespace

void applyPaste(Entry& entry) {
    if (entry.text("family") != conventionsOf(entry.model).name) {
        fail("{} nodes cannot be pasted into a {} graph", printable(entry.text("family")),
             conventionsOf(entry.model).name);
    }
    FragmentReader(entry).read();
    entry.editor.order.forget();
}

} // namespace graphloupe::edits
