#pragma once

#include "core/ir/model.h"
#include "core/ir/operator_traits.h"

namespace graphloupe::aten {

/// From libtorch's tags and alias annotations, and from a short list of what those leave out.
NodeEffects effectsOf(const Model& model, NodeId node);

} // namespace graphloupe::aten
