#pragma once

#include "core/passes/precision/hazards.h"

namespace graphloupe::passes::precision {

/// The `asked` nodes with all within them, the nodes around each hazard, and the small gaps between all those, which
/// would cost more in casts than they save.
Kept keptRegions(const Ports& ports, std::span<const NodeId> asked, std::span<const Hazard> hazards);

/// A sentence for each connected region, with its reason, and one for the nodes that cannot change.
std::vector<std::string> regionSentences(const Ports& ports, const Kept& kept, std::span<const NodeId> asked,
                                         std::span<const Hazard> hazards);

} // namespace graphloupe::passes::precision
