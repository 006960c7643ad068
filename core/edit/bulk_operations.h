#pragma once

#include "core/edit/entry.h"

#include <functional>

/// Carries out the edits that reach many elements at once.
namespace graphloupe::edits {

/// Applies an edit that takes a `"node"` to each that the `"select"` among its `fields` names.
void applyToEachMatch(Entry& entry, const nlohmann::json& fields, const std::function<void(Entry&)>& apply);

/// Whether a `rename` is of a selection, or of what a pattern matches. A name that an element has is no pattern.
bool renamesByPattern(const Entry& entry);
void applyPatternRename(Entry& entry);

void applyMerge(Entry& entry);

} // namespace graphloupe::edits
