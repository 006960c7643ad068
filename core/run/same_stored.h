#pragma once

#include "core/ir/datum.h"

#include <map>

namespace graphloupe {

/// Equality that reads no file: tensors in files are the same only where they are the same bytes of it.
bool isSameStored(const Datum& a, const Datum& b);
bool areSameStored(const std::map<std::string, Datum>& a, const std::map<std::string, Datum>& b);

} // namespace graphloupe
