#pragma once

#include "core/ir/model.h"

namespace graphloupe {

/// Of the tensors among its constants.
std::uint64_t constantBytes(const Model& model);

/// Lines such as `Nodes: 170 → 100`. None only where `after` is an untouched copy of `before`.
std::vector<std::string> summarizeChanges(const Model& before, const Model& after);

} // namespace graphloupe
