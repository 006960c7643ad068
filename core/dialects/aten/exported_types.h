#pragma once

#include "core/base/progress.h"
#include "core/ir/model.h"

#include <unordered_set>

/// An exported program declares every type, and only a run can tell what an edit makes of them.
namespace graphloupe::aten {

/// Takes the dtype and shape from each value for which the edits since `before` may have changed them.
void reopenTypes(const Model& before, Model& after, const std::unordered_set<ValueId>& exempt);
/// Gives them back, from a run at two sizes of each symbol. Throws where the model does not run.
void measureOpenTypes(Model& model, Progress& progress);

} // namespace graphloupe::aten
