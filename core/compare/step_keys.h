#pragma once

#include "core/compare/flow_side.h"

#include <functional>

/// Hashes that are equal for a step and its counterpart in another data flow.
namespace graphloupe {

/// 0 where the step has no such key.
using StepKey = std::function<std::uint64_t(const FlowSide&, DataFlow::Index)>;

std::uint64_t moduleOf(const FlowSide& side, DataFlow::Index step);
/// The same for all steps between the same partners.
std::uint64_t stretchOf(const FlowSide& side, DataFlow::Index step);
/// The operator together with one of those.
StepKey operatorIn(StepKey place);

struct LayerKey {
    StepKey key;
    /// Several layers with this key may pair in the order of the files.
    bool inOrder = false;
};

/// From the surest on.
std::vector<LayerKey> layerKeys();

} // namespace graphloupe
