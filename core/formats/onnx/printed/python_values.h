#pragma once

#include "core/formats/onnx/proto.h"
#include "core/formats/paste/scanner.h"

/// Numbers, strings and lists as Python's `repr` gives them.
namespace graphloupe::onnx_format {

/// Where `open` is next: items with commas between them, and then `close`.
template <typename ParseItem>
void parsePythonItems(Scanner& in, char open, char close, ParseItem parseItem) {
    const Scanner::Nesting nesting(in);
    in.expect(open);
    while (in.skipWhitespace(), !in.accept(close)) {
        parseItem();
        in.skipWhitespace();
        if (!in.accept(',') && in.peek() != close) {
            in.failExpecting(fmt::format("',' or '{}'", close));
        }
    }
}

bool atPythonString(const Scanner& in);
/// Tuples become lists, bytes strings, and NumPy's scalars numbers. An integer above int64's range keeps its bits.
Datum takeReprValue(Scanner& in);
/// At `(` or `{`: what is between it and its match. It may span lines, but never reaches the next value of a graph.
std::string_view takeReprBrackets(Scanner& in);

/// Nothing unless the nested lists hold one element of a fitting kind for each position.
std::optional<Tensor> tensorOfRepr(const Datum& elements, DType dtype, const Sizes& sizes);
/// By the look of the value, which is a number, a string or a list of either. False for any other.
bool setAttributeValue(const Datum& value, onnx::AttributeProto& attribute);
/// Gives it the AttributeType that its look could not tell: that of a whole float, an empty list or a reference.
void settleAttributeType(onnx::AttributeProto& attribute, int type);

} // namespace graphloupe::onnx_format
