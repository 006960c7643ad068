#include "core/passes/precision/regions.h"

#include "core/base/text.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <fmt/ranges.h>

#include <map>
#include <numeric>

namespace graphloupe::passes::precision {
namespace {

using Nodes = std::vector<NodeId>;

constexpr std::size_t mostNodesInGap = 4;
constexpr std::size_t mostNodesNamed = 6;

/// The nodes whose dtype decides whether the value is rounded.
Nodes nodesAround(const Ports& ports, ValueId id) {
    const Value& value = ports.model[id];
    Nodes nodes;
    if (!ports.weightIn(id)) {
        nodes.push_back(value.producer ? ports.leaderOf(value.producer) : ports.leaderOf(value.graph));
    }
    for (const Use use : value.uses) {
        if (!ports.takesAny(use) ||
            (ports.model[use.node].op == "Cast" && ports.concerns(ports.model[use.node].outputs.at(0)))) {
            nodes.push_back(use.node ? ports.leaderOf(use.node) : ports.leaderOf(use.graph));
        }
    }
    std::erase(nodes, NodeId());
    return nodes;
}

/// The nodes for which `belongs` holds, in groups that computed values connect.
std::vector<Nodes> connectedGroups(const Ports& ports, const std::function<bool(NodeId)>& belongs) {
    std::vector<std::uint32_t> parents(ports.model.nodeLimit());
    std::iota(parents.begin(), parents.end(), 0U);
    const auto rootOf = [&](std::uint32_t index) {
        while (parents[index] != index) {
            index = parents[index] = parents[parents[index]];
        }
        return index;
    };
    for (const ValueId value : ports.values()) {
        const Nodes around = ports.weightIn(value) ? Nodes() : nodesAround(ports, value);
        for (const NodeId node : around) {
            if (belongs(around.front()) && belongs(node)) {
                parents[rootOf(node.index)] = rootOf(around.front().index);
            }
        }
    }
    std::vector<Nodes> groups;
    std::unordered_map<std::uint32_t, std::size_t> places;
    for (NodeId id{0}; id.index < ports.model.nodeLimit(); ++id.index) {
        if (ports.model.contains(id) && belongs(id)) {
            const auto [place, isNew] = places.try_emplace(rootOf(id.index), groups.size());
            (isNew ? groups.emplace_back() : groups[place->second]).push_back(id);
        }
    }
    return groups;
}

/// A few cheap nodes that read from a region, and not from the model's inputs alone.
bool isGap(const Ports& ports, const Nodes& group) {
    const Model& model = ports.model;
    bool followsRegion = false;
    for (const NodeId id : group) {
        const Node& node = model[id];
        if (group.size() > mostNodesInGap || node.callee || !subgraphs(model, id).empty() ||
            isAmong(node.op, "MatMul Gemm Einsum Conv ConvTranspose Attention LSTM GRU RNN")) {
            return false;
        }
        for (const ValueId input : node.inputs) {
            if (!ports.concerns(input) || ports.isSmallWeight(input)) {
                continue;
            }
            if (ports.weightIn(input) || (ports.change.includesBoundary && !model[input].producer)) {
                return false;
            }
            const NodeId producer = model[input].producer;
            followsRegion |= producer && std::ranges::count(group, producer) == 0 &&
                             ports.ability(producer) != Ports::Ability::Settings;
        }
        for (const ValueId output : node.outputs) {
            if (ports.concerns(output) && std::ranges::any_of(model[output].uses, [](Use use) { return !use.node; })) {
                return false;
            }
        }
    }
    return followsRegion;
}

Nodes withNodesWithin(const Model& model, std::span<const NodeId> asked) {
    Nodes nodes(asked.begin(), asked.end());
    std::unordered_set<GraphId> entered;
    for (std::size_t next = 0; next < nodes.size(); ++next) {
        const NodeId id = nodes[next];
        for (const GraphId graph : model[id].callee ? std::vector{model[id].callee} : subgraphs(model, id)) {
            if (entered.insert(graph).second) {
                std::ranges::copy(model[graph].nodes, std::back_inserter(nodes));
            }
        }
    }
    return nodes;
}

std::string nodesText(const Model& model, const Nodes& nodes) {
    std::vector<std::string> texts;
    for (const NodeId node : std::span(nodes).first(std::min(nodes.size(), mostNodesNamed))) {
        texts.push_back(printable(fmt::format("{} '{}'", model[node].op, nodeLabel(model, node))));
    }
    const std::size_t rest = nodes.size() - texts.size();
    return fmt::format("{}{}", fmt::join(texts, ", "), rest == 0 ? "" : fmt::format(" and {} more", rest));
}

} // namespace

Kept keptRegions(const Ports& ports, std::span<const NodeId> asked, std::span<const Hazard> hazards) {
    Kept kept;
    for (const NodeId node : withNodesWithin(ports.model, asked)) {
        kept.nodes.insert(ports.leaderOf(node));
        if (const std::vector<ValueId>& results = ports.model[node].outputs;
            results.size() == 1 && results[0] && ports.weightIn(results[0])) {
            kept.values.insert(results[0]);
        }
    }
    for (const Hazard& hazard : hazards) {
        kept.values.insert(hazard.value);
        std::ranges::copy(nodesAround(ports, hazard.value), std::inserter(kept.nodes, kept.nodes.end()));
    }
    if (ports.change.narrows()) {
        for (const Nodes& group : connectedGroups(ports, [&](NodeId node) { return ports.switches(node, kept); })) {
            if (isGap(ports, group)) {
                kept.nodes.insert(group.begin(), group.end());
            }
        }
    }
    return kept;
}

std::vector<std::string> regionSentences(const Ports& ports, const Kept& kept, std::span<const NodeId> asked,
                                         std::span<const Hazard> hazards) {
    const Model& model = ports.model;
    // Each node's first reason, with the place of that among all.
    std::unordered_map<NodeId, std::pair<std::size_t, std::string>> reasons;
    for (const Hazard& hazard : hazards) {
        for (const NodeId node : nodesAround(ports, hazard.value)) {
            reasons.try_emplace(node, reasons.size(),
                                hazard.reason.empty()
                                    ? fmt::format("a number outside the range of {} may reach '{}'",
                                                  dtypeName(ports.change.to), printable(model[hazard.value].name))
                                    : hazard.reason);
        }
    }
    for (const NodeId node : withNodesWithin(model, asked)) {
        reasons.try_emplace(ports.leaderOf(node), reasons.size(), "\"keep\" asks for it");
    }
    const auto isKept = [&](NodeId node) {
        return kept.nodes.contains(node) && ports.ability(node) == Ports::Ability::Switches;
    };
    std::vector<std::string> sentences;
    const std::string old = dtypeName(ports.change.from);
    for (const Nodes& region : connectedGroups(ports, isKept)) {
        std::pair<std::size_t, std::string> first{SIZE_MAX, "the nodes around stay in " + old};
        for (const NodeId node : region) {
            first = reasons.contains(node) ? std::min(first, reasons.at(node)) : first;
        }
        sentences.push_back(fmt::format("Kept in {}, since {}: {}", old, first.second, nodesText(model, region)));
    }
    std::map<std::string, std::size_t> unable;
    for (NodeId id{0}; id.index < model.nodeLimit(); ++id.index) {
        if (model.contains(id) && ports.ability(id) == Ports::Ability::Unable) {
            ++unable[printable(model[id].op)];
        }
    }
    std::vector<std::string> counts;
    for (const auto& [op, count] : unable) {
        counts.push_back(fmt::format("{} {}", count, op));
    }
    if (!counts.empty()) {
        sentences.push_back(fmt::format("Kept in {}, since they are not known to work in {}: {}", old,
                                        dtypeName(ports.change.to), fmt::join(counts, ", ")));
    }
    return sentences;
}

} // namespace graphloupe::passes::precision
