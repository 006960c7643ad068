#pragma once

#include "core/base/progress.h"
#include "core/ir/model.h"

namespace graphloupe::mindspore {

/// In the layout of today's .ir dumps.
std::string irText(const Model& model, Progress& progress = Progress::unwatched());
void saveIrText(const Model& model, const std::filesystem::path& path, Format format, Progress& progress);
std::vector<std::string> lossesInIrText(const Model& model, Format format);

} // namespace graphloupe::mindspore
