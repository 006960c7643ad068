#include "core/compare/node_matcher.h"

#include "core/compare/flow_aligner.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <queue>

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace graphloupe {
namespace {

using Nodes = std::vector<NodeId>;
using NodePair = std::pair<NodeId, NodeId>;
/// 0 where the node has no such key.
using Key = std::function<std::uint64_t(const MatchSide&, NodeId)>;

// The neighbours of a value that is used all over say nothing about one another.
constexpr std::size_t maxCandidates = 400;
// Enough to look across a QuantizeLinear and a DequantizeLinear.
constexpr int maxGap = 3;

std::uint64_t hashName(std::string_view name) {
    return name.empty() ? 0 : std::hash<std::string_view>()(name);
}

std::uint64_t nodeNameKey(const MatchSide& side, NodeId node) {
    return hashName(side.model[node].name);
}

std::uint64_t resultNameKey(const MatchSide& side, NodeId node) {
    const std::vector<ValueId>& outputs = side.model[node].outputs;
    return outputs.empty() || !outputs[0] ? 0 : hashName(side.model[outputs[0]].name);
}

Key printKey(std::uint64_t Fingerprint::* first, std::uint64_t Fingerprint::* second = nullptr) {
    return [=](const MatchSide& side, NodeId node) {
        const Fingerprint& print = side.prints[node.index];
        return second ? mixHashes(print.*first, print.*second) : print.*first;
    };
}

/// Each once. Unlike `dependencies`, it does not follow a call into closures, which may be nested thousands deep.
std::vector<ValueId> readValues(const Model& model, NodeId node) {
    if (!subgraphs(model, node).empty()) {
        return dependencies(model, node);
    }
    std::vector<ValueId> values = model[node].inputs;
    std::ranges::sort(values);
    values.erase(std::ranges::unique(values).begin(), values.end());
    return values;
}

/// The nodes of the same graph that read the node's results, or that it reads.
Nodes neighbours(const Model& model, NodeId node, bool downstream) {
    Nodes found;
    for (const ValueId value : downstream ? model[node].outputs : readValues(model, node)) {
        if (!value) {
            continue;
        }
        if (!downstream) {
            found.push_back(model[value].graph == model[node].graph ? model[value].producer : NodeId());
            continue;
        }
        for (const Use use : model[value].uses) {
            found.push_back(ancestorIn(model, use.node ? use.node : model[use.graph].owner, model[node].graph));
        }
    }
    std::erase(found, NodeId());
    return found;
}

/// `start`, and the nodes within `gap` steps of it. No path goes on from a node that is an end.
Nodes near(const Model& model, Nodes start, bool downstream, int gap, const std::function<bool(NodeId)>& isEnd) {
    for (std::size_t first = 0; gap > 0 && start.size() < maxCandidates; --gap) {
        for (const std::size_t last = start.size(); first < last; ++first) {
            if (!isEnd(start[first])) {
                std::ranges::copy(neighbours(model, start[first], downstream), std::back_inserter(start));
            }
        }
    }
    return start;
}

class NodeMatcher {
public:
    NodeMatcher(const MatchSide& a, GraphId graphOfA, const MatchSide& b, GraphId graphOfB, Matching& matching)
        : a_(a), b_(b), graphOfA_(graphOfA), graphOfB_(graphOfB), matching_(matching) {}

    void run(Progress& progress) {
        joinUnique(printKey(&Fingerprint::upstream, &Fingerprint::downstream));
        joinByName(nodeNameKey);
        joinByName(resultNameKey);
        joinUnique(printKey(&Fingerprint::upstreamOps, &Fingerprint::downstreamOps));
        joinUnique(printKey(&Fingerprint::weights, &Fingerprint::own), &Fingerprint::weights);
        joinLayers(progress);
        progress.throwIfCancelled();
        offerEnds();
        grow(progress);
        for (const Key& key : {printKey(&Fingerprint::upstream), printKey(&Fingerprint::downstream)}) {
            joinUnique(key);
            grow(progress);
        }
        bridgeGaps(progress);
        joinChangedOperators();
        grow(progress);
        joinLeftoverTwins(progress);
    }

private:
    struct Candidate {
        int score;
        NodePair nodes;
        // Among equals, the earliest in both files.
        bool operator<(const Candidate& other) const {
            return score != other.score ? score < other.score : nodes > other.nodes;
        }
    };

    const Nodes& nodesOfA() const { return a_.model[graphOfA_].nodes; }
    const Nodes& nodesOfB() const { return b_.model[graphOfB_].nodes; }
    bool sameOperator(NodeId a, NodeId b) const { return a_.prints[a.index].op == b_.prints[b.index].op; }

    void join(NodeId a, NodeId b) {
        if (!matching_.nodes.join(a, b)) {
            return;
        }
        const auto same = [&](const auto& key) { return key(a_, a) != 0 && key(a_, a) == key(b_, b); };
        matching_.evidence[a.index] = same(nodeNameKey) || same(resultNameKey) ? Evidence::Name : Evidence::Structure;
        const std::vector<ValueId>& ofA = a_.model[a].outputs;
        const std::vector<ValueId>& ofB = b_.model[b].outputs;
        for (std::size_t slot = 0; slot < std::min(ofA.size(), ofB.size()); ++slot) {
            matching_.values.join(ofA[slot], ofB[slot]);
        }
        fresh_.emplace_back(a, b);
    }

    /// Among all nodes, or among the free ones.
    std::vector<NodePair> uniquePairs(const Key& key, bool freeOnly) const {
        struct Holders {
            NodePair nodes;
            int inA = 0;
            int inB = 0;
        };
        std::unordered_map<std::uint64_t, Holders> holders;
        for (const NodeId node : nodesOfB()) {
            if (!freeOnly || !matching_.nodes.inA(node)) {
                Holders& entry = holders[key(b_, node)];
                entry.nodes.second = node;
                ++entry.inB;
            }
        }
        holders.erase(0);
        std::vector<const Holders*> inOrder;
        for (const NodeId node : nodesOfA()) {
            const auto found = freeOnly && matching_.nodes.inB(node) ? holders.end() : holders.find(key(a_, node));
            if (found != holders.end() && found->second.inA++ == 0) {
                found->second.nodes.first = node;
                inOrder.push_back(&found->second);
            }
        }
        std::vector<NodePair> pairs;
        for (const Holders* entry : inOrder) {
            if (entry->inA == 1 && entry->inB == 1) {
                pairs.push_back(entry->nodes);
            }
        }
        return pairs;
    }

    void joinUnique(const Key& key, std::uint64_t Fingerprint::* required = nullptr) {
        for (const auto& [a, b] : uniquePairs(key, true)) {
            if (!required || a_.prints[a.index].*required != 0) {
                join(a, b);
            }
        }
    }

    /// Names count only if nearly all nodes that share one also share their operator and their named producers.
    void joinByName(const Key& key) {
        const std::vector<NodePair> pairs = uniquePairs(key, false);
        const std::unordered_map<NodeId, NodeId> namesake(pairs.begin(), pairs.end());
        std::unordered_set<NodeId> namedInB;
        for (const auto& [a, b] : pairs) {
            namedInB.insert(b);
        }
        const auto isConsistent = [&](const NodePair& pair) {
            // A quantiser keeps the names, and puts nodes of its own between the named ones.
            Nodes producersOfB = near(b_.model, neighbours(b_.model, pair.second, false), false, maxGap,
                                      [&](NodeId node) { return namedInB.contains(node); });
            std::ranges::sort(producersOfB);
            const auto agrees = [&](NodeId producer) {
                const auto found = namesake.find(producer);
                return found == namesake.end() || std::ranges::binary_search(producersOfB, found->second);
            };
            return sameOperator(pair.first, pair.second) &&
                   std::ranges::all_of(neighbours(a_.model, pair.first, false), agrees);
        };
        if (4 * std::ranges::count_if(pairs, isConsistent) >= 3 * std::ssize(pairs)) {
            for (const auto& [a, b] : pairs) {
                join(a, b);
            }
        }
    }

    /// A quantiser or an optimiser changes all around a layer, and may rename it, but keeps its place among the others.
    void joinLayers(Progress& progress) {
        const auto isFreeLayer = [&](NodeId node) {
            return !matching_.nodes.inB(node) && traitsOf(a_.model, a_.model[node]).product != ProductForm::None;
        };
        if (std::ranges::any_of(nodesOfA(), isFreeLayer)) {
            for (const auto& [a, b] : alignLayers(a_.model, graphOfA_, b_.model, graphOfB_, matching_, progress)) {
                join(a, b);
            }
        }
    }

    int sharedOperands(NodeId a, NodeId b, int inSameSlot, int inOtherSlot) const {
        const std::vector<ValueId>& ofA = a_.model[a].inputs;
        const std::vector<ValueId>& ofB = b_.model[b].inputs;
        int score = 0;
        for (std::size_t slot = 0; slot < std::min(ofA.size(), maxCandidates); ++slot) {
            if (const ValueId partner = matching_.values.inB(ofA[slot])) {
                score += slot < ofB.size() && ofB[slot] == partner      ? inSameSlot
                         : std::ranges::find(ofB, partner) != ofB.end() ? inOtherSlot
                                                                        : 0;
            }
        }
        return score;
    }

    /// Slots of partners, or of the two graphs' outputs, that read a result of each.
    int sharedUses(NodeId a, NodeId b) const {
        int count = 0;
        for (const ValueId value : a_.model[a].outputs) {
            for (const Use use : value ? std::span(a_.model[value].uses) : std::span<const Use>()) {
                const NodeId user = matching_.nodes.inB(use.node);
                if (user || (!use.node && use.graph == graphOfA_)) {
                    const std::vector<ValueId>& slots = user ? b_.model[user].inputs : b_.model[graphOfB_].outputs;
                    count +=
                        use.slot < slots.size() && slots[use.slot] && b_.model[slots[use.slot]].producer == b ? 1 : 0;
                }
            }
        }
        return count;
    }

    int score(NodeId a, NodeId b) const {
        const auto same = [&](std::uint64_t Fingerprint::* part) {
            return a_.prints[a.index].*part == b_.prints[b.index].*part ? 1 : 0;
        };
        return sharedOperands(a, b, 8, 5) + 8 * std::min(sharedUses(a, b), 3) + 6 * same(&Fingerprint::own) +
               4 * (same(&Fingerprint::upstream) + same(&Fingerprint::downstream)) +
               3 * (same(&Fingerprint::upstreamOps) + same(&Fingerprint::downstreamOps));
    }

    void offer(Nodes ofA, Nodes ofB) {
        std::erase_if(ofA, [&](NodeId node) { return !node || matching_.nodes.inB(node); });
        std::erase_if(ofB, [&](NodeId node) { return !node || matching_.nodes.inA(node); });
        if (ofA.size() * ofB.size() > maxCandidates) {
            return;
        }
        for (const NodeId a : ofA) {
            for (const NodeId b : ofB) {
                if (sameOperator(a, b) && a_.model[a].graph == graphOfA_ && b_.model[b].graph == graphOfB_) {
                    candidates_.push({score(a, b), {a, b}});
                }
            }
        }
    }

    static Nodes usersOf(const Model& model, ValueId value) {
        Nodes users;
        for (const Use use : model[value].uses) {
            users.push_back(use.node);
        }
        return users;
    }

    void offerEnds() {
        for (const ValueId input : a_.model[graphOfA_].inputs) {
            if (const ValueId partner = matching_.values.inB(input)) {
                offer(usersOf(a_.model, input), usersOf(b_.model, partner));
            }
        }
        for (const auto& [a, b] :
             pairByNameOrPosition(a_.model, a_.model[graphOfA_].outputs, b_.model, b_.model[graphOfB_].outputs)) {
            offer({a_.model[a].producer}, {b_.model[b].producer});
        }
    }

    void grow(Progress& progress) {
        while (!fresh_.empty() || !candidates_.empty()) {
            progress.throwIfCancelled();
            for (const auto& [a, b] : std::exchange(fresh_, {})) {
                for (const bool downstream : {true, false}) {
                    offer(neighbours(a_.model, a, downstream), neighbours(b_.model, b, downstream));
                }
                matched_.emplace_back(a, b);
            }
            if (!candidates_.empty()) {
                const NodePair best = candidates_.top().nodes;
                candidates_.pop();
                join(best.first, best.second);
            }
        }
    }

    /// The free nodes that lie within `gap` steps of `start` along free nodes.
    Nodes freeNear(const MatchSide& side, Nodes start, bool downstream, int gap) const {
        const Model& model = side.model;
        const auto isTaken = [&](NodeId node) {
            return !node || bool(&side == &a_ ? matching_.nodes.inB(node) : matching_.nodes.inA(node));
        };
        std::erase_if(start, isTaken);
        start = near(model, std::move(start), downstream, gap, isTaken);
        std::erase_if(start, isTaken);
        return start;
    }

    void bridgeGaps(Progress& progress) {
        for (const ValueId input : a_.model[graphOfA_].inputs) {
            if (const ValueId partner = matching_.values.inB(input)) {
                bridge(usersOf(a_.model, input), usersOf(b_.model, partner), true, progress);
            }
        }
        // Growing adds to the list.
        for (std::size_t next = 0; next < matched_.size();) {
            const auto [a, b] = matched_[next++];
            for (const bool downstream : {true, false}) {
                bridge(neighbours(a_.model, a, downstream), neighbours(b_.model, b, downstream), downstream, progress);
            }
        }
    }

    void bridge(const Nodes& ofA, const Nodes& ofB, bool downstream, Progress& progress) {
        for (int gap = 1; gap <= maxGap; ++gap) {
            const Nodes nearA = freeNear(a_, ofA, downstream, gap);
            if (nearA.empty()) {
                return;
            }
            offer(nearA, freeNear(b_, ofB, downstream, gap));
            grow(progress);
        }
    }

    /// Another operator in the very same place.
    void joinChangedOperators() {
        for (const NodeId a : nodesOfA()) {
            for (const ValueId input : matching_.nodes.inB(a) ? std::vector<ValueId>() : a_.model[a].inputs) {
                const ValueId partner = matching_.values.inB(input);
                for (const NodeId b : partner ? usersOf(b_.model, partner) : Nodes()) {
                    if (matching_.nodes.areFree(a, b) && b_.model[b].graph == graphOfB_ && sharedUses(a, b) > 0) {
                        join(a, b);
                    }
                }
            }
        }
    }

    /// Nodes that nothing tells apart, such as the many equal users of one value, pair in file order.
    void joinLeftoverTwins(Progress& progress) {
        for (const Key& key :
             {printKey(&Fingerprint::upstream, &Fingerprint::downstream), printKey(&Fingerprint::upstream)}) {
            std::unordered_map<std::uint64_t, Nodes> twins;
            for (auto node = nodesOfB().rbegin(); node != nodesOfB().rend(); ++node) {
                if (!matching_.nodes.inA(*node)) {
                    twins[key(b_, *node)].push_back(*node);
                }
            }
            for (const NodeId a : nodesOfA()) {
                for (Nodes& others = twins[key(a_, a)]; !matching_.nodes.inB(a) && !others.empty(); others.pop_back()) {
                    join(a, others.back());
                    grow(progress);
                }
            }
        }
    }

    const MatchSide& a_;
    const MatchSide& b_;
    GraphId graphOfA_;
    GraphId graphOfB_;
    Matching& matching_;
    std::priority_queue<Candidate> candidates_;
    /// Pairs whose neighbours have yet to be offered, and those whose neighbours have been.
    std::vector<NodePair> fresh_;
    std::vector<NodePair> matched_;
};

} // namespace

void matchNodes(const MatchSide& a, GraphId graphOfA, const MatchSide& b, GraphId graphOfB, Matching& matching,
                Progress& progress) {
    NodeMatcher(a, graphOfA, b, graphOfB, matching).run(progress);
}

} // namespace graphloupe
