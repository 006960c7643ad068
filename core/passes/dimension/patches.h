#pragma once

#include "core/ir/model.h"

#include <map>

namespace graphloupe::passes::dimension {

/// The size that an axis has at run time, over the one that it had in the source.
struct Growth {
    ValueId value;
    std::int64_t axis = 0;
    std::int64_t before = 1;

    bool operator==(const Growth&) const = default;
};

/// One element of a list of sizes becomes a number times some growths.
struct ElementPatch {
    std::size_t position = 0;
    /// None for the element as it is computed now.
    std::optional<std::int64_t> number;
    std::vector<Growth> growths;

    bool operator==(const ElementPatch&) const = default;
};

/// An operand that only repeats itself along an axis is cut to one slice there.
struct AxisPatch {
    std::int64_t axis = 0;
    std::int64_t before = 1;
    /// Where the node does not broadcast: the axis whose size it is then expanded to.
    std::optional<Growth> like;
    /// Where it holds indices of this many coordinates, the first of which is the position along this axis. Else 0.
    std::int64_t coordinates = 0;

    bool operator==(const AxisPatch&) const = default;
};

/// Has either elements or axes.
struct OperandPatch {
    std::size_t slot = 0;
    DType dtype = DType::Int64;
    std::size_t rank = 0;
    /// Of a list of sizes.
    std::size_t length = 0;
    std::vector<ElementPatch> elements;
    std::vector<AxisPatch> axes;

    bool operator==(const OperandPatch&) const = default;
};

using Patches = std::map<NodeId, std::vector<OperandPatch>>;

/// Each patched node gets operands of its own, so other readers of the old ones are left alone.
void applyPatches(Model& model, const Patches& patches);

/// Whether the tensor has the same slice all along the axis.
bool repeatsAlong(const Tensor& tensor, std::int64_t axis);

} // namespace graphloupe::passes::dimension
