#pragma once

#include "core/ir/model.h"

namespace graphloupe {

/// DataParallel puts `module.` before the name of every weight, and `torch.compile` puts `_orig_mod.`. This drops them
/// where the model was captured without that wrapper.
void dropWrapperNames(std::vector<NamedDatum>& weights, const Model& model);

} // namespace graphloupe
