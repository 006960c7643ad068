#pragma once

#include "core/lower/rules.h"

namespace graphloupe::aten {

/// A rule serves all overloads of its operator, also those that its author did not know. So an argument that it has not
/// read stops the export, unless that is None, its default in libtorch's schema, or a hint that changes no number.
void refuseUnreadArguments(const lower::Call& call, NodeId node);

} // namespace graphloupe::aten
