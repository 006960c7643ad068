#pragma once

#include "core/ir/dialect.h"

namespace graphloupe::mindspore {

const Dialect& dialect();

/// Whether the node's primitive draws random numbers.
bool isRandom(const Node& node);

} // namespace graphloupe::mindspore
