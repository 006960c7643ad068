#include "core/formats/onnx/printed/ir_values.h"

#include "core/base/text.h"
#include "core/formats/onnx/printed/python_values.h"

namespace graphloupe::onnx_format {
namespace {

/// A symbol may be an expression, such as `Max(1, s0 + 2)`.
Dim takeIrDim(Scanner& in) {
    int depth = 0;
    const std::string_view text = trimmed(in.takeWhile([&](char c) {
        depth += c == '(' || c == '[' ? 1 : c == ')' || c == ']' ? -1 : 0;
        return c != '\n' && depth >= 0 && (depth > 0 || c != ',');
    }));
    if (const auto size = parseInt(text)) {
        return {std::max<std::int64_t>(*size, -1)};
    }
    return text == "None" || text == "?" ? Dim() : Dim{.symbol = std::string(text)};
}

/// `FLOAT`, `?`, or `Sequence(Tensor(FLOAT))`.
Type takeIrKind(Scanner& in) {
    const Scanner::Nesting nesting(in);
    if (in.accept('?')) {
        return {};
    }
    const std::size_t start = in.position();
    const std::string_view word = in.takeWhile(isWordChar);
    if (const auto dtype = dtypeNamed(word)) {
        return Type::tensor(*dtype);
    }
    if (!isAmong(word, "Tensor SparseTensor Sequence Optional") || !in.accept('(')) {
        in.seek(start);
        in.failExpecting("a type");
    }
    Type inner = takeIrKind(in);
    in.expect(')');
    if (word == "Sequence" || word == "Optional") {
        return Type::of(word == "Sequence" ? Type::Kind::List : Type::Kind::Optional, {std::move(inner)});
    }
    inner.kind = word == "Tensor" ? Type::Kind::Tensor : Type::Kind::SparseTensor;
    return inner;
}

/// The shape of a sequence is that of its tensors.
Type takeIrType(Scanner& in) {
    in.expect('<');
    Type type = takeIrKind(in);
    in.expect(',');
    if (!in.accept('?')) {
        Type* innermost = &type;
        while (!innermost->items.empty()) {
            innermost = innermost->items.data();
        }
        Shape shape;
        parsePythonItems(in, '[', ']', [&] { shape.push_back(takeIrDim(in)); });
        if (innermost->isKnown()) {
            innermost->shape = std::move(shape);
        }
    }
    in.expect('>');
    return type;
}

bool mayHideDigits(std::string_view numbers, DType dtype, bool isTorch) {
    if (dtype == DType::Float64 || !isFloat(dtype)) {
        return dtype == DType::Float64;
    }
    for (Scanner in(numbers); !in.atEnd(); in.advance()) {
        // Above 0.125, neighbouring float32s differ within 8 decimals.
        const bool isSmall = in.takeWhile(isDigit) == "0" && in.rest() < ".125";
        const std::size_t decimals = in.accept('.') ? in.takeWhile(isDigit).size() : 0;
        if (isTorch ? decimals > 0 : dtype == DType::Float32 && isSmall && decimals >= 7 && in.peek() != 'e') {
            return true;
        }
    }
    return false;
}

} // namespace

std::string takeIrName(Scanner& in) {
    static constexpr CharSet followsName("<{,) \n");
    in.expect('%');
    const std::size_t start = in.position();
    if (in.accept("anonymous:")) {
        in.takeWhile(isDigit);
        return std::string(in.since(start));
    }
    in.expect('"');
    // Quotes within a name are not escaped.
    do {
        in.takeWhile([](char c) { return c != '"' && c != '\n'; });
        in.expect('"');
    } while (!in.atEnd() && !followsName(in.peek()));
    return std::string(in.text().substr(start + 1, in.position() - start - 2));
}

IrValue takeIrValue(Scanner& in) {
    IrValue value{takeIrName(in)};
    value.type = takeIrType(in);
    if (in.peek() == '{') {
        if (Scanner inside(in.text(), in.position() + 1); atIrTensor(inside)) {
            in.advance();
            value.constant = takeIrTensor(in);
            in.expect('}');
        } else {
            takeReprBrackets(in);
        }
    }
    return value;
}

bool atIrTensor(Scanner in) {
    return in.takeWhile(isWordChar).ends_with("Tensor") && in.peek() == '<';
}

IrTensor takeIrTensor(Scanner& in) {
    const bool isPacked = in.takeWhile(isWordChar) == "PackedTensor";
    const Type type = takeIrType(in);
    const Tensor declared = unprintedTensor(type.dtype, type.fixedSizes());
    if (in.peek() != '(') {
        in.failExpecting("'('");
    }
    const std::string_view contents = takeReprBrackets(in);
    Scanner numbers(contents);
    numbers.accept("Parameter containing:");
    numbers.skipWhitespace();
    const bool isTorch = numbers.accept("tensor(");
    numbers.accept("array(");
    // Early versions kept the narrow floats as their bits.
    const bool showsBits = isPacked || (isFloat(declared.dtype) && contents.find("dtype=uint") != contents.npos);
    const std::optional<Tensor> printed = showsBits ? std::nullopt : withElements(declared, numbers.rest());
    const std::string_view elements = numbers.takeWhile([](char c) { return c != '='; });
    return {printed.value_or(declared), printed && mayHideDigits(elements, declared.dtype, isTorch)};
}

std::optional<Tensor> withElements(const Tensor& tensor, std::string_view text) {
    if (!tensor.type().shape || text.starts_with("...")) {
        return std::nullopt;
    }
    try {
        Scanner in(text);
        return tensorOfRepr(takeReprValue(in), tensor.dtype, tensor.sizes);
    } catch (const Error&) {
        // It is shortened with `...`, is complex, or tells where the numbers lie.
        return std::nullopt;
    }
}

} // namespace graphloupe::onnx_format
