#pragma once

#include "core/formats/paste/scanner.h"
#include "core/ir/model.h"

namespace graphloupe::mindspore {

/// Old dumps leave strings unquoted, so what a bare word is depends on where it stands.
enum class BareWord : std::uint8_t { IsString, IsSymbol };

/// One constant, up to the comma or bracket after it. What has no better form is a symbol that holds its text. A graph
/// is the symbol `@name` until its name is looked up.
Datum takeLiteral(Scanner& scanner, BareWord bareWord);
/// A Constant node's `value` reads like an operand.
BareWord bareWordIn(std::string_view attributeName);
/// At `{` or `[`: entries of the form `key: value` or `key=value`. Each attribute's residue is its value's text.
void takeAttributes(Scanner& scanner, std::vector<Attribute>& attributes);

/// Larger tensors are written without their elements.
constexpr std::int64_t largestWrittenTensor = std::int64_t{1} << 20;

/// `spelling` where that still reads as the datum, and otherwise the text that today's MindSpore would print.
std::string literalText(const Model& model, const Datum& datum, std::string_view spelling, BareWord bareWord);
/// Whether the text is one whole literal that reads as the datum.
bool readsAs(std::string_view text, const Datum& datum, BareWord bareWord);

} // namespace graphloupe::mindspore
