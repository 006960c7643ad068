#pragma once

#include "core/ir/datum.h"

#include <optional>

/// How tensors are arranged in what people give to `torch.save`.
namespace graphloupe {

/// What a dict, a module or another object holds, by name; a module's as in its `state_dict()`. Nothing for other
/// kinds.
std::optional<std::vector<NamedDatum>> namedItemsOf(const Datum& saved);

/// The weights in a state dict, a module, or a checkpoint that holds one beside other things. `key` names the part of
/// a checkpoint to take, and is needed where it holds several.
std::vector<NamedDatum> stateDictOf(const Datum& saved, std::string_view key = {});

/// Every tensor and plain value, by its dotted path. A list that holds no tensor stays whole, and scalars are loaded.
std::vector<NamedDatum> leavesOf(const Datum& saved);

} // namespace graphloupe
