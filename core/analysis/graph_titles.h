#pragma once

#include "core/ir/model.h"

#include <string>
#include <string_view>

namespace graphloupe {

/// `then` or `else` for a branch of a two-way conditional, whatever the format calls it. Otherwise empty.
std::string_view branchName(const Model& model, GraphId graph);
/// What the window calls a graph. Scripts and flags use graphLabel, which is unique.
std::string graphTitle(const Model& model, GraphId graph);

} // namespace graphloupe
