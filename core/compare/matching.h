#pragma once

#include "core/base/progress.h"
#include "core/ir/model.h"

#include <unordered_map>

namespace graphloupe {

/// How two elements were found to be the same.
enum class Evidence : std::uint8_t { Name, Scope, Structure, Content, Output, User };
std::string_view evidenceName(Evidence evidence);

/// Partners in two models, A and B, one to one.
template <typename Element>
class Partners {
public:
    Partners() = default;
    Partners(std::uint32_t limitOfA, std::uint32_t limitOfB) : inB_(limitOfA), inA_(limitOfB) {}

    /// None for an element without a partner.
    Id<Element> inB(Id<Element> a) const { return a.index < inB_.size() ? inB_[a.index] : Id<Element>(); }
    Id<Element> inA(Id<Element> b) const { return b.index < inA_.size() ? inA_[b.index] : Id<Element>(); }
    bool areFree(Id<Element> a, Id<Element> b) const { return a && b && !inB(a) && !inA(b); }
    /// Does nothing, and gives false, unless both are free.
    bool join(Id<Element> a, Id<Element> b) {
        if (!areFree(a, b)) {
            return false;
        }
        inB_[a.index] = b;
        inA_[b.index] = a;
        return true;
    }

private:
    std::vector<Id<Element>> inB_;
    std::vector<Id<Element>> inA_;
};

struct Matching {
    Partners<Graph> graphs;
    Partners<Node> nodes;
    /// Inputs and results. Constants have no identity: they are compared where they are used.
    Partners<Value> values;
    /// By the index of A's node.
    std::vector<Evidence> evidence;

    // Across formats only.
    /// The operands of partners that should be equal, A's first. A value may be in several.
    std::vector<std::pair<ValueId, ValueId>> operands;
    /// Where a side has several nodes for one of the other's: for each of the rest, the one that has the partner.
    std::unordered_map<NodeId, NodeId> wholesInA;
    std::unordered_map<NodeId, NodeId> wholesInB;

    /// The node itself, unless it is such a part.
    NodeId wholeOf(NodeId node, bool inB) const {
        const auto& wholes = inB ? wholesInB : wholesInA;
        const auto found = wholes.find(node);
        return found == wholes.end() ? node : found->second;
    }
};

/// Finds which nodes are the same, by name where the names prove trustworthy and by structure elsewhere. The two may
/// be of different formats.
Matching matchModels(const Model& a, const Model& b, Progress& progress = Progress::unwatched());

/// Pairs those of equal names, and the rest in their order.
std::vector<std::pair<ValueId, ValueId>> pairByNameOrPosition(const Model& a, std::vector<ValueId> ofA, const Model& b,
                                                              std::vector<ValueId> ofB);

} // namespace graphloupe
