#include "core/compare/isolation.h"

#include "core/analysis/effects.h"
#include "core/compare/doubts.h"
#include "core/compare/neighbours.h"
#include "core/compare/occurrences.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"

namespace graphloupe {
namespace {

/// The values that a node changes in place for others to see. A stand-in would cut them off from their views.
ValueSet valuesWrittenThroughViews(const Model& model) {
    ValueSet written;
    const auto isUsed = [&](ValueId result) { return result && !model[result].uses.empty(); };
    for (NodeId node{0}; conventionsOf(model).writesInPlace && node.index < model.nodeLimit(); ++node.index) {
        if (model.contains(node) && std::ranges::none_of(model[node].outputs, isUsed)) {
            addBases(model, writtenValues(model, node), written);
        }
    }
    return written;
}

} // namespace

Isolation::Isolation(const ComparedRun& a, const ComparedRun& b, const std::vector<ValuePair>& occurrences, bool feeds)
    : a_(a), b_(b), experiment_(a), expected_(&a.numbers()) {
    if (!feeds) {
        return;
    }
    const std::vector<ValuePair> pairs = oncePerValue(occurrences);
    const std::vector<bool> isIntermediate = findIntermediatePairs(b.numbers(), pairs);
    std::unordered_set<ValueId> unfinished;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
        if (isIntermediate[i]) {
            unfinished.insert(pairs[i].b);
        }
    }
    const ValueSet written = valuesWrittenThroughViews(a.model());
    for (const ValuePair& pair : occurrences) {
        if (!pair.isDoubtful && pair.error.comparable && !unfinished.contains(pair.b) && !written.contains(pair.a)) {
            // A value outside loops and functions has but one ordinal.
            const bool isOnce = a.model()[pair.a].graph == a.model().entry;
            positions_[{pair.a, isOnce ? 0 : pair.ordinalInA}].push_back(fed_.size());
            partners_[pair.b] = pair.a;
            fed_.push_back(pair);
        }
    }
    chooseAmongPartners();
    expected_ = &experiment_.run([this](const OperandRead& read, const Datum&) { return standInFor(read); });
}

/// In a dynamically quantised model a product reads the codes of a value, and a skip connection the value itself.
void Isolation::chooseAmongPartners() {
    std::unordered_set<ValueId> pairedInA;
    for (const auto& [ofB, ofA] : partners_) {
        pairedInA.insert(ofA);
    }
    std::unordered_set<ValueId> done;
    for (const ValuePair& pair : fed_) {
        if (!done.insert(pair.a).second) {
            continue;
        }
        const std::vector<ValueId> readInB = nearestBefore(b_.model(), pair.b, [&](ValueId id) { return isFed(id); });
        const auto note = [&](ValueId result) {
            const NodeId node = a_.model()[result].producer;
            for (const ValueId operand : node ? a_.model()[node].inputs : std::vector<ValueId>()) {
                const auto form = std::ranges::find(readInB, operand, [&](ValueId id) { return partners_.at(id); });
                // B's node may read an input as it is, and inputs are in no pair.
                if (form != readInB.end() ||
                    (operand && !a_.model()[operand].producer && pairedInA.contains(operand))) {
                    formsRead_.try_emplace({node, operand}, form == readInB.end() ? ValueId() : *form);
                }
            }
        };
        note(pair.a);
        nearestBefore(a_.model(), pair.a, [&](ValueId id) {
            if (!pairedInA.contains(id)) {
                note(id);
            }
            return pairedInA.contains(id);
        });
    }
}

const ValuePair* Isolation::pairFeeding(const OperandRead& read) const {
    for (const ValueRef value : {read.operand, read.origin}) {
        if (const auto found = positions_.find({value.value, value.ordinal}); found != positions_.end()) {
            const auto form = formsRead_.find({read.node, value.value});
            if (form == formsRead_.end()) {
                return &fed_[found->second.back()];
            }
            const auto position =
                std::ranges::find(found->second, form->second, [&](std::size_t i) { return fed_[i].b; });
            return position == found->second.end() ? nullptr : &fed_[*position];
        }
    }
    return nullptr;
}

std::optional<Datum> Isolation::asInA(const ValuePair& pair, const Datum& numbers) const {
    // Codes with a scale that is computed from them follow from their source.
    const std::optional<Coding>& coding = a_.numbers().forms[pair.a.index].coding;
    const std::optional<StoredNumbers> own =
        coding && !constantOf(a_.model(), coding->scale) ? std::nullopt : a_.numbers().read(pair.refInA());
    return own ? own->holding(numbers) : std::nullopt;
}

std::optional<Datum> Isolation::standInFor(const OperandRead& read) const {
    const ValuePair* pair = pairFeeding(read);
    const auto numbers = pair ? RunPair{a_.numbers(), b_.numbers()}.numbersOf(*pair) : std::nullopt;
    return numbers ? asInA(*pair, numbers->second) : std::nullopt;
}

std::optional<NodeResults> Isolation::resultsWithRecodings(const ValuePair& pair) const {
    const std::optional<StoredNumbers> reference = a_.numbers().read(pair.refInA());
    const std::optional<StoredNumbers> actual = b_.numbers().read(pair.refInB());
    const std::optional<StoredNumbers> expected = expected_->read(pair.refInA());
    const auto asRun =
        reference && actual ? StoredNumbers::align(*reference, *actual, pair.mayBeReshaped) : std::nullopt;
    const auto asFed = expected && actual ? StoredNumbers::align(*expected, *actual, pair.mayBeReshaped) : std::nullopt;
    if (!asRun || !asFed) {
        return std::nullopt;
    }
    return NodeResults{asRun->first,          asFed->first,        asRun->second,
                       expected->precision(), actual->precision(), b_.hasCodes()};
}

std::optional<NodeResults> Isolation::resultsOf(const ValuePair& pair) const {
    std::optional<NodeResults> results = resultsWithRecodings(pair);
    // A node that only recodes a value has no partner in A, and should keep the numbers that it gets.
    const auto source = partners_.find(b_.numbers().sourceOf(pair.b));
    if (results && source != partners_.end() && source->second == pair.a) {
        const bool isOfFrame = b_.model()[source->first].graph == b_.model()[pair.b].graph;
        const ValueRef before{source->first, isOfFrame ? pair.inB.ordinal : -1};
        if (const auto numbers = alignedNumbers(a_.numbers(), pair.refInA(), b_.numbers(), before, true)) {
            results->expected = numbers->second;
            results->ofExpected = {};
        }
    }
    return results;
}

} // namespace graphloupe
