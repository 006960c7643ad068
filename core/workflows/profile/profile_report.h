#pragma once

#include "core/ir/model.h"
#include "core/run/profile.h"

#include <nlohmann/json_fwd.hpp>

namespace graphloupe {

/// The largest rows of each table, in lines that each end in a newline.
std::string profileText(const Model& model, const RunProfile& profile);
/// All rows, as docs/running.md lists them.
nlohmann::json profileJson(const Model& model, const RunProfile& profile);

} // namespace graphloupe
