#pragma once

#include "core/ir/model.h"

#include <map>

namespace graphloupe {

/// See Dialect::exposeWeights.
void exposeTorchWeights(Model& model, const std::map<std::string, Datum>& given);

} // namespace graphloupe
