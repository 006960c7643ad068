#include "core/edit/fragment.h"

#include "core/edit/constants.h"
#include "core/edit/entry.h"
#include "core/edit/selectors.h"
#include "core/formats/literal.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <nlohmann/json.hpp>

#include <set>

namespace graphloupe::edits {
namespace {

using nlohmann::json;

/// Values are numbered within the fragment, since their names may be empty or repeated.
class FragmentWriter {
public:
    FragmentWriter(const Model& source, const Model& target, GraphId graph)
        : source_(source), target_(target), graph_(graph), outer_(target, graph),
          isSameDocument_(&source == &target || (source.file && source.file == target.file) ||
                          (source.sourceText && source.sourceText == target.sourceText)) {}

    json write(std::span<const NodeId> chosen) {
        std::set<NodeId> nodes(chosen.begin(), chosen.end());
        std::set<ValueId> weights;
        for (std::vector<NodeId> pending(chosen.begin(), chosen.end()); !pending.empty();) {
            const NodeId node = pending.back();
            pending.pop_back();
            for (const ValueId value : dependencies(source_, node)) {
                const NodeId producer = source_[value].producer;
                if (isReachable(value) || !isFixed(source_, value)) {
                    continue;
                }
                if (!producer) {
                    weights.insert(value);
                } else if (nodes.insert(producer).second) {
                    pending.push_back(producer);
                }
            }
        }
        json fragment = body(std::vector(weights.begin(), weights.end()), inFileOrder(nodes));
        fragment["family"] = conventionsOf(source_).name;
        for (std::size_t next = 0; next < functions_.size(); ++next) {
            fragment["functions"].push_back(graph(functions_[next]));
        }
        for (const auto& [domain, version] : opsets_) {
            fragment["opsets"][domain] = version;
        }
        return fragment;
    }

private:
    std::vector<NodeId> inFileOrder(const std::set<NodeId>& nodes) const {
        std::vector<NodeId> ordered;
        for (const GraphId graph : source_.graphs()) {
            std::ranges::copy_if(source_[graph].nodes, std::back_inserter(ordered),
                                 [&](NodeId node) { return nodes.contains(node); });
        }
        return ordered;
    }

    bool isReachable(ValueId value) const {
        return isSameDocument_ && target_.contains(value) && isWithin(target_, graph_, target_[value].graph);
    }

    json definition(ValueId value) {
        if (!value) {
            return nullptr;
        }
        defined_.insert(value);
        return {{"number", value.index},
                {"name", textToJson(source_[value].name)},
                {"type", typeToJson(source_[value].type)}};
    }

    json operand(ValueId value) {
        return !value                     ? json()
               : defined_.contains(value) ? json(value.index)
               : isReachable(value)       ? json{{"value", outer_.of(value)}}
                                          : json{{"unconnected", true}};
    }

    json function(GraphId id) {
        if (isSameDocument_ && target_.contains(id)) {
            return {{"existing", Selectors::of(target_, id)}};
        }
        const std::size_t number = std::ranges::find(functions_, id) - functions_.begin();
        if (number == functions_.size()) {
            functions_.push_back(id);
        }
        return number;
    }

    json datum(const Datum& value) {
        if (value.is(Datum::Kind::Graph)) {
            return source_[value.graph()].owner ? json{{"graph", graph(value.graph())}}
                                                : json{{"function", function(value.graph())}};
        }
        return datumToJson(value);
    }

    json attributes(const std::vector<Attribute>& list) {
        json written = json::array();
        for (const Attribute& attribute : list) {
            written.push_back({{"name", textToJson(attribute.name)},
                               {"value", datum(attribute.value)},
                               {"reference", textToJson(attribute.reference)}});
            if (!attribute.reference.empty()) {
                // It has no value to tell its type, so the rest of ONNX's AttributeProto goes along.
                written.back()["proto"] = textToJson(attribute.residue);
            }
        }
        return written;
    }

    json body(const std::vector<ValueId>& weights, const std::vector<NodeId>& nodes) {
        json written{{"weights", json::array()}, {"nodes", json::array()}};
        for (const ValueId weight : weights) {
            written["weights"].push_back(definition(weight));
            written["weights"].back()["data"] = datum(*source_[weight].constant);
        }
        for (const NodeId id : nodes) {
            written["nodes"].push_back({{"outputs", each(source_[id].outputs, &FragmentWriter::definition)}});
        }
        for (std::size_t i = 0; i < nodes.size(); ++i) {
            const Node& node = source_[nodes[i]];
            written["nodes"][i].update({{"operator", textToJson(node.op)},
                                        {"domain", textToJson(node.domain)},
                                        {"name", textToJson(node.name)},
                                        {"scope", textToJson(node.scope)},
                                        {"inputs", each(node.inputs, &FragmentWriter::operand)},
                                        {"attributes", attributes(node.attributes)},
                                        {"callee", node.callee ? function(node.callee) : json()}});
            if (conventionsOf(source_).hasOpsets) {
                // Functions come last, and list their own.
                opsets_.try_emplace(node.domain, opsetVersion(source_, node.graph, node.domain));
            }
        }
        return written;
    }

    json graph(GraphId id) {
        const Graph& original = source_[id];
        const json inputs = each(original.inputs, &FragmentWriter::definition);
        json written = body(original.constants, original.nodes);
        written.update({{"name", textToJson(original.name)},
                        {"domain", textToJson(original.domain)},
                        {"attributes", attributes(original.attributes)},
                        {"inputs", inputs},
                        {"outputs", each(original.outputs, &FragmentWriter::operand)},
                        {"opsets", json::object()}});
        for (const Opset& opset : original.opsets) {
            written["opsets"][opset.domain] = opset.version;
        }
        return written;
    }

    json each(const std::vector<ValueId>& values, json (FragmentWriter::*writeOne)(ValueId)) {
        json written = json::array();
        for (const ValueId value : values) {
            written.push_back((this->*writeOne)(value));
        }
        return written;
    }

    const Model& source_;
    const Model& target_;
    GraphId graph_;
    Selectors outer_;
    bool isSameDocument_;
    std::set<ValueId> defined_;
    std::vector<GraphId> functions_;
    std::map<std::string, std::int64_t> opsets_;
};

} // namespace

json writeFragment(const Model& source, std::span<const NodeId> nodes, const Model& target, GraphId graph) {
    return FragmentWriter(source, target, graph).write(nodes);
}

} // namespace graphloupe::edits
