#pragma once

#include "core/run/beacon.h"

namespace graphloupe {

/// Answers the parent's messages on standard input and output, and ends the process when the parent is gone.
[[noreturn]] void serve(Beacon& beacon);

} // namespace graphloupe
