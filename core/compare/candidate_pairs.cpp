#include "core/compare/value_pairs.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"

#include <algorithm>
#include <set>
#include <unordered_set>

namespace graphloupe {
namespace {

/// The operands that carry data: no constants, and none of the scalars and lists that Torch passes for attributes.
std::vector<ValueId> dataOperands(const Model& model, NodeId node) {
    std::vector<ValueId> operands = model[node].inputs;
    std::erase_if(operands, [&](ValueId value) {
        return !value || model[value].constant || constantOf(model, value) ||
               (model[value].type.isKnown() && !model[value].type.isTensor());
    });
    return operands;
}

template <typename Partner>
bool usersHavePartners(const Model& model, ValueId value, Partner partnerOf) {
    return std::ranges::all_of(model[value].uses, [&](Use use) { return !use.node || bool(partnerOf(use.node)); });
}

std::vector<ValuePair> pairsWithinDialect(const Model& a, const Model& b, const Matching& matching) {
    std::vector<ValuePair> pairs;
    const auto inA = [&](NodeId node) { return matching.nodes.inA(node); };
    const auto inB = [&](NodeId node) { return matching.nodes.inB(node); };
    for (NodeId nodeOfB{0}; nodeOfB.index < b.nodeLimit(); ++nodeOfB.index) {
        const NodeId nodeOfA = inA(nodeOfB);
        if (!nodeOfA) {
            continue;
        }
        for (const ValueId result : b[nodeOfB].outputs) {
            const ValueId partner = matching.values.inA(result);
            if (partner && isComputed(b, result)) {
                const bool isFirm = usersHavePartners(a, partner, inB) && usersHavePartners(b, result, inA);
                pairs.push_back({partner, result, matching.evidence[nodeOfA.index], isFirm});
            }
        }
        const std::vector<ValueId> ofA = dataOperands(a, nodeOfA);
        const std::vector<ValueId> ofB = dataOperands(b, nodeOfB);
        for (std::size_t i = 0; ofA.size() == ofB.size() && i < ofB.size(); ++i) {
            if (isComputed(b, ofB[i]) && (!matching.values.inB(ofA[i]) || !matching.values.inA(ofB[i]))) {
                pairs.push_back({.a = ofA[i], .b = ofB[i], .isByUsers = true});
            }
        }
    }
    return pairs;
}

std::vector<ValuePair> pairsAcrossDialects(const Model& a, const Model& b, const Matching& matching) {
    std::vector<ValuePair> pairs;
    std::set<std::pair<ValueId, ValueId>> byUsers(matching.operands.begin(), matching.operands.end());
    std::unordered_set<ValueId> confirmed;
    for (const auto& [ofA, ofB] : byUsers) {
        confirmed.insert(ofB);
    }
    for (ValueId ofB{0}; ofB.index < b.valueLimit(); ++ofB.index) {
        const ValueId ofA = matching.values.inA(ofB);
        if (ofA && isComputed(b, ofB) && a[ofA].producer) {
            byUsers.erase({ofA, ofB});
            ValuePair pair{ofA, ofB, matching.evidence[matching.wholeOf(a[ofA].producer, false).index]};
            // An exporter merges and splits transpositions and reshapes as it likes.
            pair.isLoose = !confirmed.contains(ofB) && operatorKind(b, b[b[ofB].producer]) == OperatorKind::Movement;
            // One format multiplies a batch of rows as it is, and another as one matrix.
            const ProductForm product = traitsOf(a, a[a[ofA].producer]).product;
            pair.mayBeReshaped = product == ProductForm::Matrix || product == ProductForm::Linear ||
                                 product == ProductForm::BiasedMatrix;
            pairs.push_back(pair);
        }
    }
    for (const auto& [ofA, ofB] : byUsers) {
        if (isComputed(b, ofB)) {
            pairs.push_back({.a = ofA, .b = ofB, .isByUsers = true});
        }
    }
    return pairs;
}

} // namespace

bool isComputed(const Model& model, ValueId value) {
    return value && model[value].producer && !constantOf(model, value);
}

std::vector<ValuePair> candidatePairs(const Model& a, const Model& b, const Matching& matching) {
    std::vector<ValuePair> pairs =
        haveSameDialect(a, b) ? pairsWithinDialect(a, b, matching) : pairsAcrossDialects(a, b, matching);
    const std::vector<ValueId>& outputsOfA = a[a.entry].outputs;
    const std::vector<ValueId>& outputsOfB = b[b.entry].outputs;
    for (const auto& [ofA, ofB] : pairByNameOrPosition(a, outputsOfA, b, outputsOfB)) {
        // With outputs added or removed, a position alone proves nothing.
        const bool isFirm = outputsOfA.size() == outputsOfB.size() || a[ofA].name == b[ofB].name;
        pairs.push_back({ofA, ofB, a[ofA].name == b[ofB].name ? Evidence::Name : Evidence::Output, isFirm, true});
    }
    return pairs;
}

} // namespace graphloupe
