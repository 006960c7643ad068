#pragma once

#include "core/ir/model.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

/// The symbol of a dimension may be a formula of others, in Python's syntax with `Max`, `Min` and `Mod`: `2*s0 + 1`. A
/// condition is such a formula too, and gives 1 or 0.
namespace graphloupe {

using SymbolSizes = std::map<std::string, std::int64_t>;

/// Nothing where the text is no such formula, needs a symbol that has no size, or overflows.
std::optional<std::int64_t> evaluateSize(std::string_view formula, const SymbolSizes& sizes);
/// Each once. A text that is no formula is one symbol.
std::vector<std::string> symbolsIn(std::string_view formula);

/// Where the formula has just one symbol that `sizes` lacks, and grows with it: adds the smallest that gives `size`.
void solveForSymbol(std::string_view formula, std::int64_t size, SymbolSizes& sizes);

/// `3 <= s0 <= 64`
std::string rangeText(const DimensionRange& range);

/// The type of a number that stands for a size.
Type symbolicNumber(Type::Kind kind, std::string_view formula);
/// The formula of such a type. Empty for any other.
std::string_view formulaOf(const Type& number);
/// One for each dimension of a tensor, or that of such a number. Empty ones stand for fixed or unknown sizes.
std::vector<std::string> formulasIn(const Type& type);

} // namespace graphloupe
