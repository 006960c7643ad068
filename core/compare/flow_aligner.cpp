#include "core/compare/flow_aligner.h"

#include "core/compare/fingerprints.h"
#include "core/compare/step_keys.h"
#include "core/ir/dialect.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

namespace graphloupe {
namespace {

using Index = DataFlow::Index;
using OperandPair = std::pair<DataFlow::Operand, DataFlow::Operand>;

// Each round matches whole chains, so real models need two or three.
constexpr int mostRounds = 12;
// Among the operands of one node. A concatenation may have thousands.
constexpr std::size_t farthestSwap = 8;
// A bias is one, and a batch norm has four.
constexpr int weightsOfFoldableNorm = 3;

/// Moves operands whose sources fit, and whose positions are at most `reach` apart, from two lists of one length.
void takePairs(std::vector<DataFlow::Operand>& ofA, std::vector<DataFlow::Operand>& ofB, std::size_t reach,
               const std::function<bool(Index, Index)>& fits, std::vector<OperandPair>& pairs) {
    const auto isTaken = [](const DataFlow::Operand& operand) { return operand.source == DataFlow::none; };
    for (std::size_t i = 0; i < ofA.size(); ++i) {
        for (std::size_t j = i - std::min(i, reach); j < ofB.size() && j <= i + reach && !isTaken(ofA[i]); ++j) {
            if (!isTaken(ofB[j]) && fits(ofA[i].source, ofB[j].source)) {
                pairs.emplace_back(std::exchange(ofA[i], {}), std::exchange(ofB[j], {}));
            }
        }
    }
    std::erase_if(ofA, isTaken);
    std::erase_if(ofB, isTaken);
}

/// Where `whole` has one operand, and `end` is the last step of its decomposition: the step that gives that its
/// operand.
Index counterpartOfSource(const FlowSide& side, Index whole, const FlowSide& other, Index end) {
    if (side[whole].operands.size() != 1 || !side.isFree(side[whole].operands[0].source)) {
        return DataFlow::none;
    }
    const DataFlow::Step& source = side[side[whole].operands[0].source];
    std::vector<Index> narrows = other.narrowsBefore(end);
    std::erase_if(narrows, [&](Index step) { return other[step].operands.size() != source.operands.size(); });
    auto found = std::ranges::find(narrows, source.op, [&](Index step) { return other[step].op; });
    if (found == narrows.end()) {
        // The export may have got that very operator wrong.
        found = std::ranges::find_if(
            narrows, [&](Index step) { return other[step].kind == source.kind && other[step].users.size() > 1; });
    }
    return found == narrows.end() ? DataFlow::none : *found;
}

class FlowAligner {
public:
    FlowAligner(const Model& a, GraphId graphOfA, const Model& b, GraphId graphOfB, const Matching& matching,
                Progress& progress)
        : a_(a, dataFlowOf(a, graphOfA, !haveSameDialect(a, b))),
          b_(b, dataFlowOf(b, graphOfB, !haveSameDialect(a, b))), isComposite_(a_.size()), progress_(progress) {
        joinKnown(matching);
    }

    void joinLayers() {
        const std::vector<LayerKey> keys = layerKeys();
        for (int round = 0; round < mostRounds * std::ssize(keys); ++round) {
            locateSteps(a_, b_);
            if (std::ranges::none_of(keys, [&](const LayerKey& key) { return joinBy(key.key, key.inOrder); })) {
                break;
            }
        }
    }

    void joinTheRest() {
        for (Index step = 0; step < a_.size(); ++step) {
            if (a_[step].isLayer && a_.partners[step] != DataFlow::none) {
                absorbTail(a_, step, b_, a_.partners[step]);
                absorbTail(b_, a_.partners[step], a_, step);
            }
        }
        for (int round = 0; round < mostRounds; ++round) {
            locateSteps(a_, b_);
            bool hasGrown = growUpstream(false);
            for (const StepKey& key : {operatorIn(stretchOf), operatorIn(moduleOf)}) {
                if (joinBy(key, false)) {
                    growUpstream(false);
                    hasGrown = true;
                }
            }
            hasGrown |= growDownstream(false);
            if (!hasGrown && !joinBy(operatorIn(stretchOf), true) && !growUpstream(true)) {
                break;
            }
        }
        joinComposites();
        // What is left then is an operator that the export got wrong.
        locateSteps(a_, b_);
        growDownstream(true);
    }

    std::vector<std::pair<NodeId, NodeId>> nodePairs() const {
        std::vector<std::pair<NodeId, NodeId>> pairs;
        for (Index step = 0; step < a_.size(); ++step) {
            if (a_[step].node && a_.partners[step] != DataFlow::none) {
                pairs.emplace_back(a_[step].node, b_[a_.partners[step]].node);
            }
        }
        return pairs;
    }

    void addTo(Matching& matching) {
        for (Index a = 0; a < a_.size(); ++a) {
            const Index b = a_.partners[a];
            if (b == DataFlow::none) {
                continue;
            }
            if (matching.nodes.join(a_[a].node, b_[b].node)) {
                const bool sharesModule = moduleOf(a_, a) != 0 && moduleOf(a_, a) == moduleOf(b_, b);
                matching.evidence[a_[a].node.index] = sharesModule ? Evidence::Scope : Evidence::Structure;
                for (std::size_t slot = 0; slot < std::min(a_[a].results.size(), b_[b].results.size()); ++slot) {
                    matching.values.join(a_[a].results[slot], b_[b].results[slot]);
                }
            }
            for (const auto& [ofA, ofB] : operandPairs(a)) {
                if (ofA.value && ofB.value) {
                    matching.operands.emplace_back(ofA.value, ofB.value);
                }
            }
        }
        addParts(a_, true, matching.wholesInA);
        addParts(b_, false, matching.wholesInB);
    }

private:
    void join(Index a, Index b) {
        a_.partners[a] = b;
        b_.partners[b] = a;
    }

    /// The values from outside, the outputs, and the nodes that have partners already.
    void joinKnown(const Matching& matching) {
        std::unordered_map<ValueId, Index> sources;
        std::unordered_map<NodeId, Index> nodes;
        for (Index step = 0; step < b_.size(); ++step) {
            if (b_[step].node) {
                nodes[b_[step].node] = step;
            } else if (!b_[step].results.empty()) {
                sources[b_[step].results[0]] = step;
            }
        }
        for (Index step = 0; step < a_.size(); ++step) {
            if (const auto node = nodes.find(matching.nodes.inB(a_[step].node)); node != nodes.end()) {
                join(step, node->second);
            } else if (!a_[step].node && !a_[step].results.empty()) {
                if (const auto source = sources.find(matching.values.inB(a_[step].results[0]));
                    source != sources.end()) {
                    join(step, source->second);
                }
            }
        }
        joinOutputs();
    }

    void joinOutputs() {
        std::array<std::vector<ValueId>, 2> values;
        std::array<std::unordered_map<ValueId, Index>, 2> steps;
        for (const bool isB : {false, true}) {
            const FlowSide& side = isB ? b_ : a_;
            for (const Index output : side.flow.outputs) {
                values[isB].push_back(side[output].operands[0].value);
                steps[isB][values[isB].back()] = output;
            }
        }
        for (const auto& [ofA, ofB] : pairByNameOrPosition(a_.model, values[0], b_.model, values[1])) {
            const bool isFree =
                a_.partners[steps[0][ofA]] == DataFlow::none && b_.partners[steps[1][ofB]] == DataFlow::none;
            // With outputs added or removed, a position alone proves nothing.
            if (isFree && (values[0].size() == values[1].size() || a_.model[ofA].name == b_.model[ofB].name)) {
                join(steps[0][ofA], steps[1][ofB]);
            }
        }
    }

    /// Joins the free steps that alone have their key on each side; `inOrder`, also as many on one as on the other.
    bool joinBy(const StepKey& key, bool inOrder) {
        progress_.throwIfCancelled();
        std::unordered_map<std::uint64_t, std::array<std::vector<Index>, 2>> holders;
        for (const bool isB : {false, true}) {
            const FlowSide& side = isB ? b_ : a_;
            for (Index step = 0; step < side.size(); ++step) {
                if (const std::uint64_t own = side.isFree(step) ? key(side, step) : 0; own != 0) {
                    holders[own][isB].push_back(step);
                }
            }
        }
        bool hasJoined = false;
        for (const auto& [own, steps] : holders) {
            if (steps[0].size() == steps[1].size() && (inOrder || steps[0].size() == 1)) {
                for (std::size_t i = 0; i < steps[0].size(); ++i) {
                    join(steps[0][i], steps[1][i]);
                }
                hasJoined = true;
            }
        }
        return hasJoined;
    }

    /// A bias or a batch norm that is a node after `layer`, and a part of its partner `other`.
    static void absorbTail(FlowSide& side, Index layer, const FlowSide& otherSide, Index other) {
        const auto countAlike = [](const FlowSide& in, Index step, const DataFlow::Step& like) {
            int count = 0;
            for (step = in.soleUser(step);
                 step != DataFlow::none && in[step].op == like.op && in[step].weight && count < 3;
                 step = in.soleUser(step)) {
                ++count;
            }
            return count;
        };
        for (bool lacksBias = side[layer].weightCount < otherSide[other].weightCount;; lacksBias = false) {
            const Index user = side.soleUser(layer);
            if (user == DataFlow::none) {
                return;
            }
            const DataFlow::Step& tail = side[user];
            const bool isBias = lacksBias && tail.kind == OperatorKind::Arithmetic;
            const bool isNorm = tail.kind == OperatorKind::Normalization && tail.weightCount >= weightsOfFoldableNorm;
            if ((!isBias && !isNorm) || countAlike(side, layer, tail) <= countAlike(otherSide, other, tail)) {
                return;
            }
            side.absorb(layer, user);
        }
    }

    /// The operands of A's step and of its partner that should be equal. A fault may have swapped them.
    std::vector<OperandPair> operandPairs(Index a) const {
        const Index b = a_.partners[a];
        if (b == DataFlow::none) {
            return {};
        }
        std::vector<DataFlow::Operand> ofA = a_[a].operands;
        std::vector<DataFlow::Operand> ofB = b_[b].operands;
        std::vector<OperandPair> pairs;
        if (isComposite_[a] || ofA.empty() || ofB.empty()) {
            return pairs;
        }
        // Past the first come sizes, which each format spells in its own way.
        if (ofA.size() != ofB.size() || (!a_[a].carriesData && a_[a].kind == OperatorKind::Movement)) {
            return a_[a].kind == OperatorKind::Movement ? std::vector<OperandPair>{{ofA[0], ofB[0]}} : pairs;
        }
        const auto areAlike = [&](Index x, Index y) { return a_[x].op == b_[y].op && haveSameOrigin(x, y); };
        takePairs(ofA, ofB, farthestSwap, [&](Index x, Index y) { return a_.partners[x] == y; }, pairs);
        takePairs(ofA, ofB, 0, areAlike, pairs);
        takePairs(ofA, ofB, farthestSwap, areAlike, pairs);
        takePairs(ofA, ofB, 0, [](Index, Index) { return true; }, pairs);
        const bool takesMasks = a_[a].kind == OperatorKind::Arithmetic || a_[a].kind == OperatorKind::Layer;
        if (takesMasks && !a_[a].isLayer && a_[a].sideOperands.size() == b_[b].sideOperands.size()) {
            std::ranges::transform(a_[a].sideOperands, b_[b].sideOperands, std::back_inserter(pairs),
                                   [](const auto& x, const auto& y) { return OperandPair(x, y); });
        }
        return pairs;
    }

    bool haveSameOrigin(Index a, Index b) const { return a_.places[a].after == b_.places[b].after; }

    /// Joins what partners read, where the same operator computes it. Either may have reshapes that the other lacks.
    bool joinAlikeSources(const OperandPair& operands, bool fromAnywhere) {
        const auto areAlike = [&](Index a, Index b) {
            return a_.isFree(a) && b_.isFree(b) && a_[a].op == b_[b].op && a_[a].isLayer == b_[b].isLayer &&
                   (fromAnywhere || haveSameOrigin(a, b));
        };
        const std::vector<Index> inA = a_.upToComputation(operands.first.source);
        const std::vector<Index> inB = b_.upToComputation(operands.second.source);
        const auto a = std::ranges::find_first_of(inA, inB, areAlike);
        if (a != inA.end()) {
            join(*a, *std::ranges::find_if(inB, [&](Index b) { return areAlike(*a, b); }));
        }
        return a != inA.end();
    }

    bool growUpstream(bool fromAnywhere) {
        bool hasGrown = false;
        for (Index step = a_.size(); step-- > 0;) {
            for (const OperandPair& operands : operandPairs(step)) {
                hasGrown |= joinAlikeSources(operands, fromAnywhere);
            }
        }
        return hasGrown;
    }

    /// Joins the users of partners, where the same operator reads nothing but partners.
    /// With `byKind`, any two activations count as the same, and so on.
    bool growDownstream(bool byKind) {
        const auto usersByKey = [&](const FlowSide& side, Index step) {
            std::map<std::uint64_t, std::vector<Index>> users;
            for (const Index user : side[step].users) {
                if (!side.isFree(user) || !side[user].carriesData) {
                    continue;
                }
                std::uint64_t sources = 0;
                for (const DataFlow::Operand& operand : side[user].operands) {
                    const Index partner = side.partners[operand.source];
                    const Index inA = &side == &a_ ? operand.source : partner;
                    sources += partner == DataFlow::none ? mixHashes(&side == &a_ ? 1 : 2, user)
                                                         : mixHashes(inA + 3, operand.slot);
                }
                const bool isAnyOfKind = byKind && side[user].kind != OperatorKind::Movement;
                const std::uint64_t op = isAnyOfKind ? static_cast<std::uint64_t>(side[user].kind) : side[user].op;
                users[mixHashes(mixHashes(op, side.places[user].before), sources)].push_back(user);
            }
            return users;
        };
        bool hasGrown = false;
        for (Index step = 0; step < a_.size(); ++step) {
            const Index partner = a_.partners[step];
            // With more users, one of them begins a decomposition.
            if (partner == DataFlow::none || (byKind && a_[step].users.size() != b_[partner].users.size())) {
                continue;
            }
            auto ofB = usersByKey(b_, partner);
            for (const auto& [key, ofA] : usersByKey(a_, step)) {
                for (std::size_t i = 0; ofA.size() == ofB[key].size() && i < ofA.size(); ++i) {
                    join(ofA[i], ofB[key][i]);
                    hasGrown = true;
                }
            }
        }
        return hasGrown;
    }

    /// Other operators that give partners the same operand, as `silu` and the last node of its decomposition do.
    void joinComposites() {
        for (Index step = a_.size(); step-- > 0;) {
            if (isComposite_[step]) {
                joinBeforeComposite(step, a_.partners[step]);
            }
            for (const OperandPair& operands : operandPairs(step)) {
                const Index a = operands.first.source;
                const Index b = operands.second.source;
                if (!joinAlikeSources(operands, true)) {
                    joinAsComposite(a_.upToComputation(a).back(), b_.upToComputation(b).back());
                }
                if (a_[a].kind == OperatorKind::Movement && b_[b].kind == OperatorKind::Movement) {
                    joinAsComposite(a, b);
                }
            }
        }
    }

    void joinBeforeComposite(Index a, Index b) {
        if (const Index inB = counterpartOfSource(a_, a, b_, b); inB != DataFlow::none) {
            join(a_[a].operands[0].source, inB);
        } else if (const Index inA = counterpartOfSource(b_, b, a_, a); inA != DataFlow::none) {
            join(inA, b_[b].operands[0].source);
        }
    }

    void joinAsComposite(Index a, Index b) {
        if (a_.isFree(a) && b_.isFree(b)) {
            join(a, b);
            // A pool over the whole image is just a mean.
            isComposite_[a] = a_[a].kind != OperatorKind::Pooling || b_[b].kind != OperatorKind::Pooling;
        }
    }

    /// Adds the absorbed steps, and the free ones that serve nothing but one composite.
    void addParts(FlowSide& side, bool isA, std::unordered_map<NodeId, NodeId>& wholes) const {
        const auto wholeOf = [&](Index step) {
            const Index partner = side.partners[step];
            return partner != DataFlow::none && isComposite_[isA ? step : partner] ? step : side.wholes[step];
        };
        for (Index step = side.size(); step-- > 0;) {
            const std::vector<Index>& users = side[step].users;
            if (side.isFree(step) && !users.empty() &&
                std::ranges::all_of(users, [&](Index user) { return wholeOf(user) == wholeOf(users[0]); })) {
                side.wholes[step] = wholeOf(users[0]);
            }
            if (side.wholes[step] != DataFlow::none) {
                wholes[side[step].node] = side[side.wholes[step]].node;
            }
        }
    }

    FlowSide a_;
    FlowSide b_;
    /// By A's step: it has the result of its partner, but another operator and other operands.
    std::vector<bool> isComposite_;
    Progress& progress_;
};

} // namespace

std::vector<NodeId> alignFlows(const Model& a, GraphId graphOfA, const Model& b, GraphId graphOfB, Matching& matching,
                               Progress& progress) {
    FlowAligner aligner(a, graphOfA, b, graphOfB, matching, progress);
    aligner.joinLayers();
    aligner.joinTheRest();
    aligner.addTo(matching);
    std::vector<NodeId> nodes;
    std::ranges::transform(aligner.nodePairs(), std::back_inserter(nodes), [](const auto& pair) { return pair.first; });
    return nodes;
}

std::vector<std::pair<NodeId, NodeId>> alignLayers(const Model& a, GraphId graphOfA, const Model& b, GraphId graphOfB,
                                                   const Matching& matching, Progress& progress) {
    FlowAligner aligner(a, graphOfA, b, graphOfB, matching, progress);
    aligner.joinLayers();
    return aligner.nodePairs();
}

} // namespace graphloupe
