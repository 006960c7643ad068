#pragma once

#include "core/formats/torch_export/archive/package.h"
#include "core/formats/torch_export/archive/schema.h"
#include "core/ir/model.h"

namespace graphloupe::fx {

/// Fills the model's `inputRules` from the program's ranges, guards and sample inputs. `leaves` has one for each leaf
/// of the caller's arguments: its input, or none where the export fixed it.
void readInputRules(Model& model, const Json& program, const std::optional<ByteRange>& samples,
                    const std::vector<ValueId>& leaves, const SymbolSizes& hints);

} // namespace graphloupe::fx
