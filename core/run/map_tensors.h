#pragma once

#include "core/ir/datum.h"

#include <functional>

namespace graphloupe {

/// `datum` with each item of a list, tuple, dict or object replaced by `change(item, index)`.
Datum mapItems(const Datum& datum, const std::function<Datum(const Datum&, std::size_t)>& change);
/// `datum` with each tensor in it, at any depth, replaced.
Datum mapTensors(const Datum& datum, const std::function<Tensor(const Tensor&)>& change);

} // namespace graphloupe
