#pragma once

#include "core/ir/model.h"

/// Where a model lacks part of its source text. What a missing statement does is unknown, since it may write to any
/// value, so nothing after it can be trusted.
namespace graphloupe {

/// By graph index: the first gap that a run of the graph comes to, or null. A gap outside all graphs counts for the
/// entry. They point into `model.diagnostics`.
std::vector<const Diagnostic*> firstGaps(const Model& model);
/// Whether the node stands after the gap in the text.
bool follows(const Node& node, const Diagnostic& gap);
/// `line 4: cannot read this statement: ...`
std::string gapText(const Diagnostic& gap);

} // namespace graphloupe
