#pragma once

#include "core/ir/model.h"

#include <nlohmann/json_fwd.hpp>

namespace graphloupe::edits {

/// The fields of a `paste` entry that adds copies of `nodes` to `graph` of `target`. Within one document they go on
/// reading the values that the originals read; in another, constants and functions come along, and other operands are
/// left unconnected.
nlohmann::json writeFragment(const Model& source, std::span<const NodeId> nodes, const Model& target, GraphId graph);

} // namespace graphloupe::edits
