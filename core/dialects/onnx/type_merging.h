#pragma once

#include "core/ir/type.h"

namespace graphloupe::inference {

/// Whether no value could have both types.
bool contradict(const Type& a, const Type& b);
/// Fills the gaps of `type` from another description of the same value.
void complete(Type& type, const Type& other);
/// Keeps of `type` only what also holds for `other`.
void generalise(Type& type, const Type& other);
/// The kind, dtype and rank alone.
Type withoutSizes(Type type);
/// Turns dimensions that involve a placeholder into unknown ones.
void dropPlaceholders(Type& type);

} // namespace graphloupe::inference
