#pragma once

#include "core/edit/pass.h"

namespace graphloupe::passes {

Pass simplify();

} // namespace graphloupe::passes
