#pragma once

#include "core/edit/rewriter.h"
#include "core/passes/dimension/node_mender.h"
#include "core/run/inputs.h"

namespace graphloupe::passes::dimension {

struct InputAxis {
    ValueId input;
    std::int64_t axis = 0;
};

/// Axes of the inputs that had one size, and are to change together.
struct Opening {
    std::vector<InputAxis> axes;
    std::int64_t size = 1;
};

/// With `size` for those axes, and no shapes declared but the inputs'.
Model withSize(Model model, const Opening& opening, const Dim& size);

/// The patches with which all shapes fit at the size `probe`. Throws an Error that names the node where they do not.
/// `sample` has all inputs, and gives the sizes of other open axes.
Mending planMending(const Rewriter& rewriter, const Opening& opening, std::int64_t probe, const RunSetup& sample);

/// Throws where shapes do not fit in `changed` that did in `source`.
void requireFit(const Model& source, const Model& changed, Progress& progress);

} // namespace graphloupe::passes::dimension
