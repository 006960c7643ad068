#pragma once

#include "core/compare/plain_numbers.h"

/// Short walks from a value to those around it. Each looks at a bounded number of values.
namespace graphloupe {

/// The value that it was first recoded from, or itself.
ValueId recodingRoot(const RunNumbers& run, ValueId value);
/// The nodes that compute with it, in any of its forms. None stands for a graph that returns it.
std::vector<NodeId> readersOf(const RunNumbers& run, ValueId value);

/// The first value on each path back from `value` that is `wanted`.
std::vector<ValueId> nearestBefore(const Model& model, ValueId value, const std::function<bool(ValueId)>& wanted);
/// The results that depend on `starts`, the nearest first.
std::vector<ValueId> valuesAfter(const Model& model, const std::vector<ValueId>& starts, std::size_t most);

/// Adds to `reached`, by the index of the value, all that may depend on `start`, through loops and calls too.
void markDependents(const Model& model, ValueId start, std::vector<bool>& reached);

} // namespace graphloupe
