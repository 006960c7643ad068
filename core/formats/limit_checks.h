#pragma once

#include "core/ir/model.h"

/// The limits of core/base/limits.h that several readers share. Each check throws an Error that names the limit.
namespace graphloupe {

/// The nesting of its graphs and the ranks of its values.
void requireWithinLimits(const Model& model);

} // namespace graphloupe
