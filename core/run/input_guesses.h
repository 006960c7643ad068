#pragma once

#include "core/ir/model.h"

/// Guesses from an input's name, type and users what would be a sensible value for it.
namespace graphloupe {

/// Whether the name of an input or a dimension has one of the lower-case `words` in it, in any case.
bool mentions(std::string_view name, std::initializer_list<std::string_view> words);

/// The least length of what the input's elements are indices into; 1 where that is unknown. Nothing for other inputs.
std::optional<std::int64_t> shortestTable(const Model& model, ValueId input);

} // namespace graphloupe
