#pragma once

#include "core/run/run_state.h"

#include <functional>
#include <optional>

namespace graphloupe {

/// A node about to read a value.
struct OperandRead {
    NodeId node;
    /// Past its inputs come the outer values that its kernel captures.
    std::size_t slot = 0;
    /// With the ordinal of the frame that holds it; -1 for a weight.
    ValueRef operand;
    /// Where the same data first appeared: the argument of a call, or the result of the iteration before.
    ValueRef origin;
};

/// What the node gets in place of `own`, if anything. A step that is repeated asks again, and must get the same.
using StandIns = std::function<std::optional<Datum>(const OperandRead& read, const Datum& own)>;

} // namespace graphloupe
