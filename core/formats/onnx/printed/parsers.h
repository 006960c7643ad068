#pragma once

#include "core/formats/onnx/printed/printed_text.h"

namespace graphloupe::onnx_format {

inline constexpr std::string_view irFormatName = "onnx-ir-text";
inline constexpr std::string_view printableFormatName = "onnx-printable-graph";

std::vector<Dump> findIrDumps(std::string_view text);
std::vector<Dump> findPrintableDumps(std::string_view text);

/// Whether `<` and that key with its `=` are next.
bool atIrHeader(Scanner in, std::string_view key);
bool atIrGraph(Scanner in);
/// Passes over `graph NAME`, up to the bracket after it. Nothing, and no move, where no such graph is next.
std::optional<std::string_view> takePrintableHeader(Scanner& in);

void parseIrText(PrintedText& text, onnx::ModelProto& proto);
void parsePrintableGraph(PrintedText& text, onnx::ModelProto& proto);

/// From ONNX's schemas: opsets, domains, and the types of attributes and constants. What stays a guess gets a warning.
void supplyOmittedFacts(PrintedText& text, onnx::ModelProto& proto, std::optional<std::int64_t> statedOpset);

} // namespace graphloupe::onnx_format
