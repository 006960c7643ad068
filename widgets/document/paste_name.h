#pragma once

#include "core/ir/model.h"

#include <QString>

namespace graphloupe {

/// What to call a model that has no file: by its graph, or by its most telling operators.
QString pasteName(const Model& model);

} // namespace graphloupe
