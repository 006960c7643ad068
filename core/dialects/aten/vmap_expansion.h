#pragma once

#include "core/ir/model.h"

namespace graphloupe::aten {

/// For an export: writes each `torch.vmap` out as broadcasting. Throws where its function does more than index and work
/// element by element.
void expandVmaps(Model& model);

} // namespace graphloupe::aten
