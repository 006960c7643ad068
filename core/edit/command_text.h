#pragma once

#include "core/edit/edit.h"

#include <nlohmann/json_fwd.hpp>

namespace graphloupe {

/// Refuses an unknown `op` or key. Its description is the `op`.
Edit editFromFields(const nlohmann::json& fields);
/// Whether it runs a pass.
bool isPass(const Edit& edit);

/// `OP KEY=VALUE ...` as the entry of a script. `select.op=Gelu` sets a key within a key. A value is a bare word, text
/// in quotes or JSON, and a flat list needs no quotes: `to=[batch,3]`.
Edit parseEditCommand(std::string_view text);

} // namespace graphloupe
