#pragma once

#include "core/formats/paste/scanner.h"
#include "core/formats/paste/text_format.h"
#include "core/formats/ssa/printing.h"

/// The parts of the TorchScript text reader and writer.
namespace graphloupe::torchscript {

inline constexpr CharSet isOperatorChar = CharSet::word(":.");
constexpr bool isNameChar(char c) {
    return !isWhitespace(c) && c != ',' && c != '(' && c != ')' && c != '\0';
}

// Each of these looks at the start of `text`.
bool atGraphHeader(std::string_view text);
bool atTrailer(std::string_view text);
bool atBlockHeader(std::string_view text);
bool atReturn(std::string_view text);

void readDump(Model& model, const Dump& dump, Progress& progress);

Type parseType(Scanner& in);
/// `subject` names the value in `losses`.
std::string printType(const Type& type, Losses& losses, std::string_view subject);
/// `Float`, `Long`; empty for a dtype that PyTorch lacks.
std::string_view scalarTypeName(DType dtype);
std::optional<DType> parseScalarType(std::string_view name);

/// The value of the attribute `name`, up to the `,` or `]` after it. `result` is the type of the node's first result,
/// which decides what the literal of a constant means.
Datum parseAttributeValue(Scanner& in, std::string_view op, std::string_view name, const Type& result);
std::string printLiteral(const Datum& datum, Losses& losses, std::string_view subject);

/// The newest opset that fits the `onnx::` nodes, which a dump does not state. 0 without any.
std::int64_t guessOnnxOpset(const Model& model);
/// Old dumps print a whole float as an int.
bool isOnnxFloatAttribute(std::string_view name);

} // namespace graphloupe::torchscript
