#pragma once

#include "core/edit/pass.h"

namespace graphloupe::passes {

Pass replaceNodes();

} // namespace graphloupe::passes
