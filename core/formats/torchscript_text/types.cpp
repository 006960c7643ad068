#include "core/base/text.h"
#include "core/formats/torchscript_text/syntax.h"

#include <fmt/ranges.h>

namespace graphloupe::torchscript {
namespace {

using Kind = Type::Kind;

constexpr std::pair<std::string_view, DType> scalarTypes[] = {
    {"Float", DType::Float32},
    {"Long", DType::Int64},
    {"Double", DType::Float64},
    {"Half", DType::Float16},
    {"Bool", DType::Bool},
    {"Int", DType::Int32},
    {"Short", DType::Int16},
    {"Char", DType::Int8},
    {"Byte", DType::UInt8},
    {"BFloat16", DType::BFloat16},
    {"ComplexFloat", DType::Complex64},
    {"ComplexDouble", DType::Complex128},
    {"UInt16", DType::UInt16},
    {"UInt32", DType::UInt32},
    {"UInt64", DType::UInt64},
    {"Float8_e4m3fn", DType::Float8E4M3FN},
    {"Float8_e4m3fnuz", DType::Float8E4M3FNUZ},
    {"Float8_e5m2", DType::Float8E5M2},
    {"Float8_e5m2fnuz", DType::Float8E5M2FNUZ},
    {"Float8_e8m0fnu", DType::Float8E8M0},
    {"QInt8", DType::Unknown},
    {"QUInt8", DType::Unknown},
    {"QInt32", DType::Unknown},
    {"QUInt4x2", DType::Unknown},
    {"ComplexHalf", DType::Unknown},
};

constexpr std::pair<std::string_view, Kind> plainTypes[] = {
    {"int", Kind::Int},       {"float", Kind::Float},      {"bool", Kind::Bool},
    {"str", Kind::String},    {"NoneType", Kind::None},    {"Function", Kind::Function},
    {"Tensor", Kind::Tensor}, {"None", Kind::None},        {"string", Kind::String},
    {"SymInt", Kind::Int},    {"Dynamic", Kind::Tensor},   {"UndefinedTensor", Kind::Tensor},
    {"Dict", Kind::Dict},     {"List", Kind::List},        {"Optional", Kind::Optional},
    {"Tuple", Kind::Tuple},   {"NamedTuple", Kind::Tuple}, {"UNKNOWN_TYPE", Kind::Unknown},
};

constexpr CharSet isTypeNameChar = CharSet::word(".");

/// `(2, *, strides=[4, 1], device=cpu)`, or with sizes like `3!` and `3:1`.
Shape parseDimensions(Scanner& in) {
    static constexpr CharSet endsItem(",");
    Shape shape;
    in.expect('(');
    for (in.skipWhitespace(); !in.accept(')'); in.skipWhitespace()) {
        const std::size_t begin = in.position();
        const std::string_view word = in.takeWhile(isWordChar);
        const bool isProperty = in.peek() == '=';
        if (word.empty() && in.peek() != '*' && !in.at("-1")) {
            in.failExpecting("a dimension");
        }
        in.takeUntil(endsItem);
        if (!word.empty() && isDigit(word[0])) {
            const std::optional<std::int64_t> size = parseInt(word);
            if (!size) {
                throw SyntaxError(fmt::format("'{}' is not a size", printable(word)), begin);
            }
            shape.push_back({*size});
        } else if (!isProperty) {
            shape.push_back({.symbol = std::string(word.empty() ? word : trimmed(in.since(begin)))});
        }
        if (in.peek() != ')') {
            in.expect(',');
        }
    }
    return shape;
}

std::vector<Type> parseItems(Scanner& in) {
    const char closer = in.peek() == '(' ? ')' : ']';
    in.advance();
    std::vector<Type> items;
    for (in.skipWhitespace(); !in.accept(closer); in.skipWhitespace()) {
        if (Scanner field = in; !field.takeWhile(isWordChar).empty() && field.accept(" : ")) {
            in.seek(field.position());
        }
        items.push_back(parseType(in));
        in.skipWhitespace();
        if (in.peek() != closer) {
            in.expect(',');
        }
    }
    return items;
}

/// `Float()` has rank 0, and so has `Float(device=cpu)`; `Tensor(device=cpu)` and `FloatTensor` have no known rank.
Type parseTensor(Scanner& in, DType dtype, bool alwaysHasRank) {
    Type type = Type::tensor(dtype);
    if (in.peek() == '(') {
        const bool isEmpty = in.at("()");
        if (Shape shape = parseDimensions(in); alwaysHasRank || isEmpty || !shape.empty()) {
            type.shape = std::move(shape);
        }
    }
    return type;
}

Type parseNamed(Scanner& in) {
    const std::string_view name = in.takeWhile(isTypeNameChar);
    if (name.empty()) {
        in.failExpecting("a type");
    }
    const bool hasArguments = in.peek() == '(' || (in.peek() == '[' && in.peek(1) != ']');
    const auto* plain = std::ranges::find(plainTypes, name, &std::pair<std::string_view, Kind>::first);
    if (plain == std::end(plainTypes)) {
        const bool endsInTensor = name.ends_with("Tensor");
        if (const auto dtype = parseScalarType(name.substr(0, name.size() - (endsInTensor ? 6 : 0)))) {
            return parseTensor(in, *dtype, !endsInTensor);
        }
    } else if (plain->second == Kind::Tensor) {
        return parseTensor(in, DType::Unknown, false);
    } else if (plain->second < Kind::List || plain->second > Kind::Optional) {
        return Type::of(plain->second);
    } else if (hasArguments) {
        Type type = Type::of(plain->second, parseItems(in));
        const bool isWhole = type.kind == Kind::Tuple || type.items.size() == (type.kind == Kind::Dict ? 2 : 1);
        return isWhole ? type : Type::of(Kind::Other);
    }
    if (hasArguments) {
        in.takeBracketed();
    }
    return Type::of(Kind::Other);
}

std::string printTensorType(const Type& type, Losses& losses, std::string_view subject) {
    const std::string_view scalar = scalarTypeName(type.dtype);
    if (scalar.empty() && type.dtype != DType::Unknown) {
        losses.add("PyTorch lacks these values' dtypes, which are left out", std::string(subject));
    }
    if (!type.shape) {
        return fmt::format("{}Tensor", scalar);
    }
    std::vector<std::string> dims;
    for (const Dim& dim : *type.shape) {
        const bool isSymbol = dim.symbol.starts_with("SS(") && dim.symbol.ends_with(')');
        dims.push_back(dim.isFixed() ? std::to_string(dim.size) : isSymbol ? dim.symbol : "*");
        if (dims.back() == "*" && !dim.symbol.empty()) {
            losses.add("Named dimensions become unknown ones", fmt::format("{} of {}", dim.symbol, subject));
        }
    }
    return fmt::format("{}({})", scalar.empty() ? "Tensor" : scalar, fmt::join(dims, ", "));
}

} // namespace

std::string_view scalarTypeName(DType dtype) {
    const auto* found = std::ranges::find(scalarTypes, dtype, &std::pair<std::string_view, DType>::second);
    return found == std::end(scalarTypes) || dtype == DType::Unknown ? "" : found->first;
}

std::optional<DType> parseScalarType(std::string_view name) {
    const auto* found = std::ranges::find(scalarTypes, name, &std::pair<std::string_view, DType>::first);
    return found == std::end(scalarTypes) ? std::nullopt : std::optional(found->second);
}

Type parseType(Scanner& in) {
    const Scanner::Nesting nesting(in);
    const std::size_t begin = in.position();
    Type type = in.peek() == '(' ? Type::of(Kind::Tuple, parseItems(in)) : parseNamed(in);
    in.accept("[Undefined]");
    type.spelling = in.since(begin);
    for (int suffixes = 0; in.at("[]") || in.peek() == '?'; ++suffixes) {
        if (suffixes == 8) {
            in.fail("this type is nested too deeply");
        }
        Type outer = Type::of(in.peek() == '?' ? Kind::Optional : Kind::List);
        in.advance(outer.kind == Kind::List ? 2 : 1);
        outer.items.push_back(std::move(type));
        outer.spelling = in.since(begin);
        type = std::move(outer);
    }
    return type;
}

std::string printType(const Type& type, Losses& losses, std::string_view subject) {
    if (!type.spelling.empty()) {
        return type.spelling;
    }
    std::vector<std::string> items;
    for (const Type& item : type.items) {
        items.push_back(printType(item, losses, subject));
    }
    switch (type.kind) {
    case Kind::Tensor:
    case Kind::SparseTensor: return printTensorType(type, losses, subject);
    case Kind::List: return fmt::format("{}[]", items.empty() ? "UNKNOWN_TYPE" : items[0]);
    case Kind::Optional: return fmt::format("{}?", items.empty() ? "UNKNOWN_TYPE" : items[0]);
    case Kind::Tuple: return fmt::format("({})", fmt::join(items, ", "));
    case Kind::Dict: return fmt::format("Dict({})", fmt::join(items, ", "));
    case Kind::Other: return "Any";
    default:
        return std::string(std::ranges::find(plainTypes, type.kind, &std::pair<std::string_view, Kind>::second)->first);
    }
}

} // namespace graphloupe::torchscript
