#include "core/compare/flow_side.h"

#include "core/compare/fingerprints.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>
#include <utility>

namespace graphloupe {
namespace {

constexpr std::size_t longestDecomposition = 16;

/// The few least of a set of numbers. A residual stream has every earlier block next to it, which whole sets would take
/// quadratic time to say.
class LeastFew {
public:
    LeastFew() { numbers_.fill(DataFlow::none); }

    void add(DataFlow::Index number) {
        if (number < numbers_.back() && std::ranges::find(numbers_, number) == numbers_.end()) {
            numbers_.back() = number;
            std::ranges::sort(numbers_);
        }
    }
    void add(const LeastFew& other) {
        for (const DataFlow::Index number : other.numbers_) {
            add(number);
        }
    }
    std::uint64_t hash() const {
        return std::accumulate(numbers_.begin(), numbers_.end(), std::uint64_t(1), mixHashes);
    }

private:
    std::array<DataFlow::Index, 4> numbers_;
};

/// A step that has a partner goes by its index in A, of which there are `count`.
void locateSide(FlowSide& side, bool isA, DataFlow::Index count) {
    using Index = DataFlow::Index;
    const auto nameOf = [&](Index step) { return isA ? step : side.partners[step]; };
    const auto isFreeLayer = [&](Index step) { return side[step].isLayer && side.isFree(step) ? 1U : 0U; };
    side.places.assign(side.size(), {});
    std::vector<LeastFew> nearest(side.size());
    for (Index step = 0; step < side.size(); ++step) {
        FlowSide::Place& place = side.places[step];
        for (const DataFlow::Operand& operand : side[step].operands) {
            if (side.partners[operand.source] != DataFlow::none) {
                nearest[step].add(count - nameOf(operand.source));
            } else {
                nearest[step].add(nearest[operand.source]);
                place.depth = std::max(place.depth, side.places[operand.source].depth + isFreeLayer(operand.source));
            }
        }
        place.after = nearest[step].hash();
    }
    nearest.assign(side.size(), {});
    for (Index step = side.size(); step-- > 0;) {
        FlowSide::Place& place = side.places[step];
        for (const Index user : side[step].users) {
            // Each format asks other values for their sizes.
            if (side[step].carriesData && !side[user].carriesData) {
                continue;
            }
            if (side.partners[user] != DataFlow::none) {
                nearest[step].add(nameOf(user));
            } else {
                nearest[step].add(nearest[user]);
                place.height = std::max(place.height, side.places[user].height + isFreeLayer(user));
            }
        }
        place.before = nearest[step].hash();
    }
}

} // namespace

FlowSide::FlowSide(const Model& sideModel, DataFlow sideFlow)
    : model(sideModel), flow(std::move(sideFlow)), partners(size(), DataFlow::none), wholes(size(), DataFlow::none) {}

bool FlowSide::isFree(Index step) const {
    return flow.steps[step].node && partners[step] == DataFlow::none && wholes[step] == DataFlow::none;
}

FlowSide::Index FlowSide::soleUser(Index step) const {
    const std::vector<Index>& users = flow.steps[step].users;
    return users.size() == 1 && isFree(users[0]) && flow.steps[users[0]].operands.size() == 1 ? users[0]
                                                                                              : DataFlow::none;
}

std::vector<FlowSide::Index> FlowSide::upToComputation(Index step) const {
    std::vector<Index> chain{step};
    while (isFree(step) && flow.steps[step].kind == OperatorKind::Movement && flow.steps[step].operands.size() == 1 &&
           chain.size() < longestDecomposition) {
        step = chain.emplace_back(flow.steps[step].operands[0].source);
    }
    return chain;
}

std::vector<FlowSide::Index> FlowSide::narrowsBefore(Index step) const {
    std::vector<Index> narrows;
    std::set<Index> open;
    for (std::size_t count = 0; count < longestDecomposition; ++count) {
        for (const DataFlow::Operand& operand : flow.steps[step].operands) {
            open.insert(operand.source);
        }
        if (open.empty() || !isFree(*open.rbegin())) {
            break;
        }
        step = *open.rbegin();
        open.erase(step);
        if (open.empty()) {
            narrows.push_back(step);
        }
    }
    return narrows;
}

void FlowSide::absorb(Index layer, Index user) {
    wholes[user] = layer;
    flow.steps[layer].results = flow.steps[user].results;
    flow.steps[layer].users = std::exchange(flow.steps[user].users, {});
    for (const Index next : flow.steps[layer].users) {
        for (DataFlow::Operand& operand : flow.steps[next].operands) {
            operand.source = operand.source == user ? layer : operand.source;
        }
    }
}

void locateSteps(FlowSide& a, FlowSide& b) {
    locateSide(a, true, a.size());
    locateSide(b, false, a.size());
}

} // namespace graphloupe
