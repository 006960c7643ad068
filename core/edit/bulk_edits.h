#pragma once

#include "core/edit/edit.h"

#include <nlohmann/json_fwd.hpp>

/// Makes the edits that reach many nodes at once.
namespace graphloupe::edits {

/// The selector that lists these nodes.
nlohmann::json selectorOf(const Model& model, std::span<const NodeId> nodes);
/// An edit that was made for one `"node"`, for all of these instead.
Edit forEachOf(const Model& model, std::span<const NodeId> nodes, const Edit& ofOne, std::string_view description);
/// Each `*` in `to` stands for what the same one in `from` matches.
Edit renameNodes(const Model& model, std::span<const NodeId> nodes, std::string_view from, std::string_view to);

} // namespace graphloupe::edits
