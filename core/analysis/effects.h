#pragma once

#include "core/ir/model.h"

#include <unordered_set>

/// What a node does besides giving its results, with the nodes within it and the functions that it calls.
namespace graphloupe {

using ValueSet = std::unordered_set<ValueId>;

/// The values that it, or a node within it, may change in place.
std::vector<ValueId> writtenValues(const Model& model, NodeId node);
/// Adds the values to `bases`, and whatever they may be views or items of. The search ends at `limits`.
void addBases(const Model& model, std::vector<ValueId> values, ValueSet& bases, const ValueSet& limits = {});
/// Whether it, or a node within it, may matter although its results are unused. In doubt, it does.
bool hasEffects(const Model& model, NodeId node);
/// Whether it, or a node within it, may give other results from the same operands.
bool isRandom(const Model& model, NodeId node);

} // namespace graphloupe
