#pragma once

#include "core/lower/rules.h"

namespace graphloupe::mindspore {

/// An argument in a rule's signature that the rule has not read must have its default.
void refuseUnreadArguments(const lower::Call& call, NodeId node);

/// Those that neither the signature of the node's rule has, nor are known to be the compiler's bookkeeping.
std::vector<std::string> unknownAttributes(const Node& node);

} // namespace graphloupe::mindspore
