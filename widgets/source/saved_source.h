#pragma once

#include "core/base/progress.h"
#include "core/ir/model.h"

#include <filesystem>

namespace graphloupe {

/// A copy of `saved` whose source text, spans and names are those of the file that it was saved to. Null where that
/// file is no text.
Snapshot locatedIn(const std::filesystem::path& file, const Model& saved, Progress& progress);

} // namespace graphloupe
