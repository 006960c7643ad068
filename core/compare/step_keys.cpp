#include "core/compare/step_keys.h"

#include "core/base/error.h"
#include "core/compare/fingerprints.h"
#include "core/ir/elements.h"

#include <array>
#include <bit>

namespace graphloupe {
namespace {

StepKey both(StepKey first, StepKey second) {
    return [first = std::move(first), second = std::move(second)](const FlowSide& side, DataFlow::Index step) {
        const std::uint64_t ofFirst = first(side, step);
        const std::uint64_t ofSecond = ofFirst == 0 ? 0 : second(side, step);
        return ofSecond == 0 ? 0 : mixHashes(ofFirst, ofSecond);
    };
}

/// The operator with the number of elements in its weight, which no layout changes.
std::uint64_t layerForm(const FlowSide& side, DataFlow::Index step) {
    std::uint64_t count = 1;
    for (const std::int64_t size : side[step].isLayer ? side[step].weight->sizes : Sizes()) {
        count *= static_cast<std::uint64_t>(size);
    }
    return side[step].isLayer ? mixHashes(side[step].op, count) : 0;
}

/// The first and last element of a layer's weight, which a transposition leaves in place.
std::uint64_t weightEnds(const FlowSide& side, DataFlow::Index step) {
    if (!side[step].isLayer) {
        return 0;
    }
    try {
        const Tensor& weight = *side[step].weight;
        std::array<double, 2> ends{};
        readDoubles(weight, 0, {ends.data(), 1});
        readDoubles(weight, weight.elementCount() - 1, {&ends[1], 1});
        return mixHashes(std::bit_cast<std::uint64_t>(ends[0]), std::bit_cast<std::uint64_t>(ends[1]));
    } catch (const Error&) {
        // Without its data a weight is known by its size alone.
        return 0;
    }
}

std::uint64_t depthAmongLayers(const FlowSide& side, DataFlow::Index step) {
    return mixHashes(side.places[step].depth, side.places[step].height);
}

/// Reshapes and transpositions are in the decomposition of nearly everything, so one says nothing by itself.
std::uint64_t tellingOperator(const FlowSide& side, DataFlow::Index step) {
    return side[step].carriesData && side[step].kind != OperatorKind::Movement ? side[step].op : 0;
}

} // namespace

std::uint64_t moduleOf(const FlowSide& side, DataFlow::Index step) {
    const std::string path = modulePath(side.model[side[step].node]);
    return path.empty() ? 0 : std::hash<std::string>()(path);
}

std::uint64_t stretchOf(const FlowSide& side, DataFlow::Index step) {
    return mixHashes(side.places[step].after, side.places[step].before);
}

StepKey operatorIn(StepKey place) {
    return both(tellingOperator, std::move(place));
}

std::vector<LayerKey> layerKeys() {
    const auto anyLayer = [](const FlowSide& side, DataFlow::Index step) { return side[step].isLayer ? 1U : 0U; };
    const StepKey place = both(both(layerForm, depthAmongLayers), stretchOf);
    // Layers side by side, such as those for queries and keys, differ only in their weights.
    return {{both(layerForm, moduleOf)},      {place},       {both(place, weightEnds)},
            {both(layerForm, weightEnds)},    {place, true}, {both(layerForm, stretchOf), true},
            {both(anyLayer, stretchOf), true}};
}

} // namespace graphloupe
