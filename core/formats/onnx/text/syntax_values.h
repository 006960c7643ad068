#pragma once

#include "core/formats/onnx/text/lexer.h"

#include <string>

namespace onnx {
class StringStringEntryProto;
class TensorProto;
class TypeProto;
} // namespace onnx

/// Names, types and tensors in ONNX's textual syntax.
namespace graphloupe::onnx_format {

/// Where `open` is next: items with commas between them, and then `close`.
template <typename ParseItem>
bool parseList(Lexer& lexer, char open, char close, ParseItem parseItem) {
    if (!lexer.take(open)) {
        return false;
    }
    while (!lexer.take(close)) {
        parseItem();
        if (!lexer.take(',') && lexer.peek() != close) {
            lexer.failExpecting(fmt::format("',' or '{}'", close));
        }
    }
    return true;
}

std::string parseString(Lexer& lexer);
/// An identifier or a string; empty where neither is next.
std::string parseOptionalName(Lexer& lexer);
std::string parseName(Lexer& lexer);
/// `"key": "value"`.
void parseEntry(Lexer& lexer, onnx::StringStringEntryProto& entry);

bool isTypeName(std::string_view word);
void parseType(Lexer& lexer, onnx::TypeProto& type);
/// `{1, 2}`, or the entries of external data in `[]`.
void parseTensorData(Lexer& lexer, const onnx::TypeProto& type, onnx::TensorProto& tensor);

} // namespace graphloupe::onnx_format
