#pragma once

#include "core/passes/dimension/axis_tracker.h"

namespace graphloupe::passes::dimension {

/// Why a node that fits any size may still have the old one baked in, as a clause. Empty where nothing suggests that.
/// `size` is the one that the model was made for.
std::string doubtAbout(const AxisTracker& tracker, const inference::NodeView& view, std::int64_t size);

} // namespace graphloupe::passes::dimension
