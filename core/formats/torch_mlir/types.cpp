#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/torch_mlir/syntax.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace graphloupe::mlir {
namespace {

using Kind = Type::Kind;
using NamedDType = std::pair<std::string_view, DType>;
using NamedKind = std::pair<std::string_view, Kind>;

constexpr NamedDType elementTypes[] = {
    {"f32", DType::Float32},
    {"si64", DType::Int64},
    {"f16", DType::Float16},
    {"i1", DType::Bool},
    {"bf16", DType::BFloat16},
    {"f64", DType::Float64},
    {"si32", DType::Int32},
    {"si16", DType::Int16},
    {"si8", DType::Int8},
    {"si4", DType::Int4},
    {"si2", DType::Int2},
    {"ui64", DType::UInt64},
    {"ui32", DType::UInt32},
    {"ui16", DType::UInt16},
    {"ui8", DType::UInt8},
    {"ui4", DType::UInt4},
    {"ui2", DType::UInt2},
    {"i64", DType::Int64},
    {"i32", DType::Int32},
    {"i16", DType::Int16},
    {"i8", DType::Int8},
    {"i4", DType::Int4},
    {"i2", DType::Int2},
    {"index", DType::Int64},
    {"complex<f32>", DType::Complex64},
    {"complex<f64>", DType::Complex128},
    {"f8E4M3FN", DType::Float8E4M3FN},
    {"f8E4M3FNUZ", DType::Float8E4M3FNUZ},
    {"f8E5M2", DType::Float8E5M2},
    {"f8E5M2FNUZ", DType::Float8E5M2FNUZ},
    {"f8E8M0FNU", DType::Float8E8M0},
    {"f4E2M1FN", DType::Float4E2M1},
    {"!torch.str", DType::String},
};

constexpr NamedKind torchTypes[] = {
    {"vtensor", Kind::Tensor},    {"int", Kind::Int},     {"list", Kind::List},  {"bool", Kind::Bool},
    {"float", Kind::Float},       {"none", Kind::None},   {"str", Kind::String}, {"tensor", Kind::Tensor},
    {"optional", Kind::Optional}, {"tuple", Kind::Tuple}, {"dict", Kind::Dict},
};

std::string_view elementTypeName(DType dtype) {
    const auto* found = std::ranges::find(elementTypes, dtype, &NamedDType::second);
    return found == std::end(elementTypes) ? "unk" : found->first;
}

Dim parseDim(Scanner& in) {
    if (in.accept('?') || in.accept("-1")) {
        return {};
    }
    const std::optional<std::int64_t> size = parseInt(in.takeWhile(isDigit));
    if (!size) {
        in.failExpecting("a dimension");
    }
    return {*size};
}

/// The element type, any encoding, and the closing `>`.
DType parseTensorTail(Scanner& in) {
    static constexpr CharSet endsElement(",>\n");
    static constexpr CharSet endsEncoding(">\n");
    const DType dtype = parseElementType(trimmed(in.takeUntil(endsElement)));
    in.takeUntil(endsEncoding);
    in.expect('>');
    return dtype;
}

/// `<[1,?],f32>`, `<*,unk>`
void parseTorchTensor(Scanner& in, Type& type) {
    in.skipSpaces();
    if (!in.accept('*')) {
        in.expect('[');
        type.shape.emplace().reserve(4);
        for (in.skipSpaces(); !in.accept(']'); in.skipSpaces()) {
            type.shape->push_back(parseDim(in));
            in.skipSpaces();
            in.accept(',');
        }
    }
    in.skipSpaces();
    in.expect(',');
    type.dtype = parseTensorTail(in);
}

/// `<1x?x3xf32>`, `<*xf32>`
Type parseBuiltinTensor(Scanner& in) {
    Type type = Type::of(Kind::Tensor);
    if (!in.accept("*x")) {
        type.shape.emplace();
        while (isDigit(in.peek()) || in.peek() == '?') {
            type.shape->push_back(parseDim(in));
            in.expect('x');
        }
    }
    type.dtype = parseTensorTail(in);
    return type;
}

Type parseOpaque(Scanner& in) {
    if (in.peek() == '<') {
        in.takeBracketed();
    }
    return Type::of(Kind::Other);
}

std::int64_t partsOf(const Type& type) {
    std::int64_t parts = 1;
    for (const Type& item : type.items) {
        parts += partsOf(item);
    }
    return parts;
}

/// After `!torch.`, which types inside others may leave out.
Type parseTorchType(Scanner& in, const Definitions& definitions) {
    const Scanner::Nesting nesting(in);
    const std::string_view name = in.takeWhile(isIdentifierChar);
    if (name.empty()) {
        in.failExpecting("a type");
    }
    const auto* known = std::ranges::find(torchTypes, name, &NamedKind::first);
    if (known == std::end(torchTypes)) {
        return parseOpaque(in);
    }
    Type type = Type::of(known->second);
    if (type.kind == Kind::Tensor) {
        if (in.accept('<')) {
            parseTorchTensor(in, type);
        }
    } else if (type.kind <= Kind::Optional) {
        in.expect('<');
        const std::size_t opening = in.position();
        std::int64_t parts = 0;
        for (in.skipWhitespace(); !in.accept('>'); in.accept(','), in.skipWhitespace()) {
            const std::size_t begin = in.position();
            const bool isBare = in.peek() != '!';
            type.items.push_back(isBare ? parseTorchType(in, definitions) : parseType(in, definitions));
            // Each alias may hold the one before it twice.
            if (parts += partsOf(type.items.back()); parts > limits::typeParts + std::ssize(in.since(opening))) {
                in.fail(fmt::format("aliases give this type more than {} parts", limits::typeParts));
            }
            if (isBare) {
                type.items.back().spelling = std::string("!torch.").append(in.since(begin));
            }
        }
        if (type.kind != Kind::Tuple && type.items.size() != (type.kind == Kind::Dict ? 2U : 1U)) {
            in.fail(fmt::format("a {} cannot have {} item types", name, type.items.size()));
        }
    }
    return type;
}

Type parseBuiltinType(Scanner& in, const Definitions& definitions) {
    if (in.peek() == '(') {
        in.takeBracketed();
        in.skipSpaces();
        in.expect("->");
        in.skipSpaces();
        if (in.peek() == '(') {
            in.takeBracketed();
        } else {
            parseType(in, definitions);
        }
        return Type::of(Kind::Function);
    }
    if (in.accept("tensor<")) {
        return parseBuiltinTensor(in);
    }
    if (!atType(in)) {
        in.failExpecting("a type");
    }
    const bool isDialect = in.accept('!');
    const std::string_view name = in.takeWhile(isIdentifierChar);
    if (const auto alias = definitions.types.find(name); isDialect && alias != definitions.types.end()) {
        return alias->second;
    }
    if (const DType dtype = isDialect ? DType::Unknown : parseElementType(name); dtype != DType::Unknown) {
        return {.kind = dtype == DType::Bool ? Kind::Bool : isFloat(dtype) ? Kind::Float : Kind::Int, .dtype = dtype};
    }
    return name == "none" ? Type::of(Kind::None) : parseOpaque(in);
}

std::vector<std::string> dimTexts(const Shape& shape) {
    std::vector<std::string> dims;
    for (const Dim& dim : shape) {
        dims.push_back(dim.isFixed() ? std::to_string(dim.size) : "?");
    }
    return dims;
}

std::string printTensorType(const Type& type, TensorFlavour flavour, Losses& losses, std::string_view subject) {
    for (const Dim& dim : type.shape.value_or(Shape())) {
        if (!dim.isFixed() && !dim.symbol.empty()) {
            losses.add("Named dimensions become unknown ones", fmt::format("{} of {}", dim.symbol, subject));
        }
    }
    if (flavour == TensorFlavour::Builtin && type.dtype != DType::Unknown) {
        return printBuiltinTensorType(type, false);
    }
    const std::string_view name = flavour == TensorFlavour::Mutable ? "!torch.tensor" : "!torch.vtensor";
    if (!type.shape && type.dtype == DType::Unknown) {
        return std::string(name);
    }
    const std::string shape = type.shape ? fmt::format("[{}]", fmt::join(dimTexts(*type.shape), ",")) : "*";
    return fmt::format("{}<{},{}>", name, shape, elementTypeName(type.dtype));
}

} // namespace

DType parseElementType(std::string_view name) {
    const auto* found = std::ranges::find(elementTypes, name, &NamedDType::first);
    return found == std::end(elementTypes) ? DType::Unknown : found->second;
}

bool atType(const Scanner& in) {
    if (in.peek() == '!') {
        return true;
    }
    static constexpr std::string_view builtins[] = {"tensor", "memref", "vector", "complex", "tuple", "index", "none"};
    Scanner ahead = in;
    const std::string_view letters = ahead.takeWhile([](char c) { return c >= 'a' && c <= 'z'; });
    if (isDigit(ahead.peek())) {
        return letters == "i" || letters == "f" || letters == "si" || letters == "ui" || letters == "bf" ||
               letters == "tf";
    }
    return !isIdentifierChar(ahead.peek()) && std::ranges::find(builtins, letters) != std::end(builtins);
}

Type parseType(Scanner& in, const Definitions& definitions) {
    const Scanner::Nesting nesting(in);
    const std::size_t begin = in.position();
    Type type = in.accept("!torch.") ? parseTorchType(in, definitions) : parseBuiltinType(in, definitions);
    if (type.spelling.empty()) {
        type.spelling = in.since(begin);
    }
    return type;
}

TensorFlavour flavourOf(const Type& type) {
    return type.spelling.starts_with("!torch.tensor")                ? TensorFlavour::Mutable
           : type.spelling.starts_with('!') || type.spelling.empty() ? TensorFlavour::Value
                                                                     : TensorFlavour::Builtin;
}

std::string printBuiltinTensorType(const Type& type, bool isSigned) {
    std::string text = type.shape ? "tensor<" : "tensor<*x";
    for (const std::string& dim : dimTexts(type.shape.value_or(Shape()))) {
        text += dim + 'x';
    }
    const std::string_view element = elementTypeName(type.dtype);
    return text.append(element.substr(!isSigned && element.starts_with("si") ? 1 : 0)) + '>';
}

std::string printType(const Type& type, TensorFlavour flavour, Losses& losses, std::string_view subject) {
    if (!type.spelling.empty()) {
        return type.spelling;
    }
    if (type.kind == Kind::Tensor || type.kind == Kind::SparseTensor) {
        return printTensorType(type, flavour, losses, subject);
    }
    if (!type.isKnown()) {
        losses.add("Values without a type are declared as tensors", std::string(subject));
        return "!torch.vtensor";
    }
    const auto* known = std::ranges::find(torchTypes, type.kind, &NamedKind::second);
    if (known == std::end(torchTypes)) {
        return "!torch.any";
    }
    std::vector<std::string> items;
    for (const Type& item : type.items) {
        const std::string text = item.isKnown() ? printType(item, TensorFlavour::Value, losses, subject) : "any";
        items.push_back(text.substr(text.starts_with("!torch.") ? 7 : 0));
    }
    if (items.empty() && type.kind != Kind::Tuple) {
        items.assign(type.kind == Kind::Dict ? 2 : 1, "any");
    }
    return type.kind <= Kind::Optional ? fmt::format("!torch.{}<{}>", known->first, fmt::join(items, ", "))
                                       : fmt::format("!torch.{}", known->first);
}

} // namespace graphloupe::mlir
