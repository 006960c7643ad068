#pragma once

#include "core/dialects/aten/rules/walk.h"

/// Operators on the objects themselves, and not on a tensor's elements: those of lists, tuples, dictionaries and
/// strings, and `is`.
namespace graphloupe::aten {

/// Nothing for a node of another kind.
std::optional<lower::Operands> lowerOnObjects(Walk& walk, NodeId node, const lower::Operands& inputs);
/// For a method of lists or dictionaries, whose name an operator on tensors may have too. Null where there is none.
/// One that changes the container gives the new one, and `pop` and `setdefault` a tuple of that and their result.
const lower::Rule* containerRule(std::string_view name);
/// A string as it is quoted to the user, with `<?>` for the parts that only the run knows.
std::string messageOf(const Storage& storage, const lower::Operand& held);

} // namespace graphloupe::aten
