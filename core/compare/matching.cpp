#include "core/compare/matching.h"

#include "core/analysis/signature.h"
#include "core/compare/flow_aligner.h"
#include "core/compare/node_matcher.h"
#include "core/ir/dialect.h"
#include "core/ir/traversal.h"

#include <algorithm>
#include <utility>

namespace graphloupe {
namespace {

std::vector<std::uint64_t> inputKeys(const Model& model, const std::function<ValueId(ValueId)>& inA,
                                     std::uint64_t salt) {
    std::vector<std::uint64_t> keys;
    for (const ValueId input : model[model.entry].inputs) {
        keys.push_back(inA(input) ? inA(input).index : mixHashes(salt, input.index));
    }
    return keys;
}

void joinInputs(const Model& a, const Model& b, GraphId graphOfA, GraphId graphOfB, Matching& matching) {
    const std::vector<ValueId>& ofA = a[graphOfA].inputs;
    const std::vector<ValueId>& ofB = b[graphOfB].inputs;
    if (ofA.size() != ofB.size() && !haveSameDialect(a, b)) {
        return;
    }
    for (std::size_t slot = 0; slot < std::min(ofA.size(), ofB.size()); ++slot) {
        matching.values.join(ofA[slot], ofB[slot]);
    }
}

/// The graphs that a node owns, calls or is handed, in an order that two equal nodes share.
std::vector<GraphId> graphsOf(const Model& model, NodeId id) {
    std::vector<const Attribute*> attributes;
    for (const Attribute& attribute : model[id].attributes) {
        attributes.push_back(&attribute);
    }
    // In every format the branch for a false condition then comes last.
    std::ranges::stable_sort(attributes, {}, [](const Attribute* attribute) {
        const std::string_view name = attribute->name;
        return std::pair(name.starts_with("else") || name.starts_with("false"), name);
    });
    std::vector<GraphId> graphs{model[id].callee};
    const auto add = [&](const Datum& datum) {
        if (datum.is(Datum::Kind::Graph)) {
            graphs.push_back(datum.graph());
        }
    };
    for (const Attribute* attribute : attributes) {
        add(attribute->value);
        if (attribute->value.hasItems()) {
            std::ranges::for_each(attribute->value.items(), add);
        }
    }
    for (const ValueId input : model[id].inputs) {
        if (input && model[input].constant) {
            add(*model[input].constant);
        }
    }
    return graphs;
}

} // namespace

std::string_view evidenceName(Evidence evidence) {
    constexpr std::array<std::string_view, 6> names{"name", "scope", "structure", "content", "output", "user"};
    return names.at(static_cast<std::size_t>(evidence));
}

std::vector<std::pair<ValueId, ValueId>> pairByNameOrPosition(const Model& a, std::vector<ValueId> ofA, const Model& b,
                                                              std::vector<ValueId> ofB) {
    std::erase(ofA, ValueId());
    std::erase(ofB, ValueId());
    std::unordered_multimap<std::string_view, ValueId*> named;
    for (ValueId& value : ofB) {
        named.emplace(b[value].name, &value);
    }
    const auto fitsByName = [&](ValueId value) {
        const std::string& name = a[value].name;
        // Dumps number their values afresh, so a number says nothing.
        return named.count(name) == 1 && name.find_first_not_of("0123456789") != std::string::npos;
    };
    // Where only some names agree and all positions are filled, the agreement may be an accident of renaming.
    const bool trustNames = ofA.size() != ofB.size() || std::ranges::all_of(ofA, fitsByName);
    std::vector<std::pair<ValueId, ValueId>> pairs;
    for (const ValueId value : ofA) {
        pairs.emplace_back(value, trustNames && fitsByName(value)
                                      ? std::exchange(*named.find(a[value].name)->second, ValueId())
                                      : ValueId());
    }
    std::erase(ofB, ValueId());
    auto next = ofB.begin();
    for (auto& pair : pairs) {
        if (!pair.second && next != ofB.end()) {
            pair.second = *next++;
        }
    }
    std::erase_if(pairs, [](const auto& pair) { return !pair.second; });
    return pairs;
}

Matching matchModels(const Model& a, const Model& b, Progress& progress) {
    Matching matching{{a.graphLimit(), b.graphLimit()},
                      {a.nodeLimit(), b.nodeLimit()},
                      {a.valueLimit(), b.valueLimit()},
                      std::vector<Evidence>(a.nodeLimit(), Evidence::Structure)};
    for (const auto& [inputOfA, inputOfB] : pairByNameOrPosition(a, requiredInputs(a), b, requiredInputs(b))) {
        matching.values.join(inputOfA, inputOfB);
    }
    const auto self = [&](ValueId value) { return matching.values.inB(value) ? value : ValueId(); };
    const auto partner = [&](ValueId value) { return matching.values.inA(value); };
    const bool isSameDialect = haveSameDialect(a, b);
    const MatchSide sideA{a, isSameDialect ? fingerprints(a, inputKeys(a, self, 1)) : std::vector<Fingerprint>()};
    const MatchSide sideB{b, isSameDialect ? fingerprints(b, inputKeys(b, partner, 2)) : std::vector<Fingerprint>()};

    std::vector<std::pair<GraphId, GraphId>> pending;
    const auto enqueue = [&](GraphId graphOfA, GraphId graphOfB) {
        if (a.contains(graphOfA) && b.contains(graphOfB) && matching.graphs.join(graphOfA, graphOfB)) {
            pending.emplace_back(graphOfA, graphOfB);
        }
    };
    const auto enqueueNamesakes = [&] {
        for (const GraphId graphOfA : a.topLevelGraphs()) {
            for (const GraphId graphOfB : matching.graphs.inB(graphOfA) ? std::vector<GraphId>() : b.topLevelGraphs()) {
                if (a[graphOfA].name == b[graphOfB].name && a[graphOfA].domain == b[graphOfB].domain) {
                    enqueue(graphOfA, graphOfB);
                }
            }
        }
    };
    enqueue(a.entry, b.entry);
    for (std::size_t next = 0; next < pending.size(); ++next) {
        progress.throwIfCancelled();
        const auto [graphOfA, graphOfB] = pending[next];
        if (next > 0) {
            joinInputs(a, b, graphOfA, graphOfB, matching);
        }
        if (isSameDialect) {
            matchNodes(sideA, graphOfA, sideB, graphOfB, matching, progress);
        }
        for (const NodeId node :
             isSameDialect ? a[graphOfA].nodes : alignFlows(a, graphOfA, b, graphOfB, matching, progress)) {
            if (const NodeId other = matching.nodes.inB(node)) {
                const std::vector<GraphId> ofA = graphsOf(a, node);
                const std::vector<GraphId> ofB = graphsOf(b, other);
                for (std::size_t i = 0; i < std::min(ofA.size(), ofB.size()); ++i) {
                    enqueue(ofA[i], ofB[i]);
                }
            }
        }
        if (next + 1 == pending.size()) {
            enqueueNamesakes();
        }
    }
    return matching;
}

} // namespace graphloupe
