#include "core/base/text.h"
#include "core/formats/torchscript_text/syntax.h"
#include "core/ir/elements.h"

#include <fmt/ranges.h>

namespace graphloupe::torchscript {
namespace {

constexpr CharSet isNumberChar = CharSet::word(".+-");
constexpr std::string_view escapeLetters = "abfnrtv";
constexpr std::string_view escapedBytes = "\a\b\f\n\r\t\v";
/// PyTorch stops at ten. More are written so that an edited weight survives, but not a whole network's.
constexpr std::int64_t mostPrintedElements = 1 << 16;

std::optional<Datum> parseNumber(std::string_view text) {
    if (const auto integer = parseInt(text)) {
        return Datum::ofInt(*integer);
    }
    const auto real = parseDouble(text);
    return real ? std::optional(Datum::ofFloat(*real)) : std::nullopt;
}

/// `0.+1.j`
std::optional<Datum> parseComplex(std::string_view text) {
    for (std::size_t sign = text.find_first_of("+-", 1); text.ends_with('j') && sign != std::string_view::npos;
         sign = text.find_first_of("+-", sign + 1)) {
        const auto real = parseDouble(text.substr(0, sign));
        const auto imaginary = parseDouble(text.substr(sign + 1, text.size() - sign - 2));
        if (real && imaginary) {
            return Datum::ofObject(
                "complex", {Datum::ofString("real"), Datum::ofString("imag")},
                {Datum::ofFloat(*real), Datum::ofFloat(text[sign] == '-' ? -*imaginary : *imaginary)});
        }
    }
    return std::nullopt;
}

DType partOf(DType complex) {
    return complex == DType::Complex64 ? DType::Float32 : DType::Float64;
}

std::string unescape(std::string_view text) {
    std::string bytes;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text[i] != '\\') {
            bytes += text[i];
        } else if (isDigit(text[++i])) {
            int code = 0;
            for (const std::size_t end = std::min(i + 3, text.size()); i < end && isDigit(text[i]); ++i) {
                code = code * 8 + (text[i] - '0');
            }
            --i;
            bytes += static_cast<char>(code);
        } else {
            const std::size_t letter = escapeLetters.find(text[i]);
            bytes += letter == std::string_view::npos ? text[i] : escapedBytes[letter];
        }
    }
    return bytes;
}

std::string printString(std::string_view bytes) {
    std::string text = "\"";
    for (const char c : bytes) {
        if (const std::size_t letter = escapedBytes.find(c); letter != std::string_view::npos) {
            text += {'\\', escapeLetters[letter]};
        } else if (c == '"' || c == '\\') {
            text += {'\\', c};
        } else if (c < ' ' || c > '~') {
            text += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
        } else {
            text += c;
        }
    }
    return text + '"';
}

Tensor tensorOf(DType dtype, Sizes sizes, std::vector<Datum> numbers, const Scanner& in) {
    if (std::ssize(numbers) != elementCount(sizes)) {
        in.fail(fmt::format("a tensor of shape {} has {} elements here", sizesText(sizes), numbers.size()));
    }
    const bool areInts = std::ranges::all_of(numbers, [](const Datum& number) { return number.is(Datum::Kind::Int); });
    if (dtype == DType::Unknown) {
        dtype = areInts ? DType::Int64 : DType::Float32;
    }
    const Datum list = Datum::ofList(std::move(numbers));
    return areInts && isInteger(dtype) ? tensorFromInts(dtype, std::move(sizes), list.asInts())
                                       : tensorFromDoubles(dtype, std::move(sizes), list.asFloats());
}

/// The elements of a tensor's display. Each slice may have a heading, a common factor, and `Columns 1 to 6` labels.
std::vector<Datum> parseDisplayedElements(Scanner& in) {
    std::vector<Datum> numbers;
    double factor = 1;
    for (in.skipWhitespace(); in.peek() != '['; in.skipWhitespace()) {
        if (in.peek() == '(') {
            in.takeBracketed();
            in.skipSpaces();
            in.expect('=');
            factor = 1;
        } else if (in.accept("Columns ")) {
            in.takeWhile(isDigit);
            in.expect(" to ");
            in.takeWhile(isDigit);
        } else if (!numbers.empty() && in.accept('*')) {
            factor = numbers.back().asFloat();
            numbers.pop_back();
        } else if (const auto number = parseNumber(in.takeWhile(isNumberChar))) {
            numbers.push_back(factor == 1 ? *number : Datum::ofFloat(number->asFloat() * factor));
        } else {
            in.failExpecting("an element of a tensor");
        }
    }
    return numbers;
}

/// `1 2 [ CPULongType{2} ]`; older: `Variable[CPULongType]{2}`, `torch.LongTensor{2}`.
Tensor parseDisplayedTensor(Scanner& in, const Type& declared) {
    in.skipWhitespace();
    in.accept("MKLDNN Tensor:");
    std::vector<Datum> numbers = parseDisplayedElements(in);
    std::string_view name = in.takeWhile([](char c) { return c != '{'; });
    name = name.substr(0, std::min(name.rfind("Type"), name.rfind("Tensor")));
    std::optional<DType> dtype;
    for (; !name.empty() && !dtype; name.remove_prefix(1)) {
        dtype = name.starts_with("UInt") && name.data()[-1] == 'P' ? std::nullopt : parseScalarType(name);
    }
    Sizes sizes;
    for (in.expect('{'); !in.accept('}'); in.accept(','), in.skipSpaces()) {
        const auto size = parseInt(in.takeWhile(isDigit));
        if (!size) {
            in.failExpecting("a size");
        }
        sizes.push_back(*size);
    }
    if (dtype && isComplex(*dtype)) {
        return {*dtype, std::move(sizes), MissingData{"the dump does not print its imaginary parts"}};
    }
    return tensorOf(dtype.value_or(declared.dtype), std::move(sizes), std::move(numbers), in);
}

Tensor missingTensor(const Type& declared) {
    const std::optional<Sizes> sizes = declared.fixedSizes();
    return {.dtype = declared.dtype,
            .sizes = sizes.value_or(Sizes()),
            .storage = MissingData{"the dump does not print its elements", sizes.has_value()}};
}

const Type& itemType(const Type& type, std::size_t index) {
    static const Type unknown;
    return type.items.empty() ? unknown : type.items[std::min(index, type.items.size() - 1)];
}

/// Python's notation. `expected` decides whether `1` is an int, a bool or a float.
class LiteralParser {
public:
    LiteralParser(Scanner& in, bool namesAreTypes) : in_(in), namesAreTypes_(namesAreTypes) {}

    Datum parse(const Type& expected) {
        if (expected.kind == Type::Kind::Optional) {
            return parse(itemType(expected, 0));
        }
        const Scanner::Nesting nesting(in_);
        in_.skipWhitespace();
        switch (in_.peek()) {
        case '"':
        case '\'': return Datum::ofString(unescape(in_.takeQuoted()));
        case '[': return list(expected);
        case '{': return braced(expected);
        case '(': return namesAreTypes_ ? Datum::ofType(parseType(in_)) : Datum::ofTuple(items(')', expected));
        default: return word(expected);
        }
    }

private:
    std::vector<Datum> items(char closer, const Type& container, std::vector<Datum>* keys = nullptr) {
        std::vector<Datum> items;
        in_.advance();
        for (in_.skipWhitespace(); !in_.accept(closer); in_.skipWhitespace()) {
            if (keys) {
                keys->push_back(parse(itemType(container, 0)));
                in_.expect(':');
            }
            items.push_back(parse(itemType(container, keys ? 1 : items.size())));
            in_.skipWhitespace();
            if (in_.peek() != closer) {
                in_.expect(',');
            }
        }
        return items;
    }

    Datum list(const Type& expected) {
        std::vector<Datum> elements = items(']', expected);
        Type item = itemType(expected, 0);
        if (!item.isKnown() && !elements.empty() && !elements[0].isTensor()) {
            item = elements[0].type();
        }
        return Datum::ofList(std::move(elements), std::move(item));
    }

    /// A dictionary, or the one element of a tensor.
    Datum braced(const Type& expected) {
        Sizes sizes = expected.fixedSizes().value_or(Sizes());
        if (std::ranges::count(sizes, 1) != std::ssize(sizes)) {
            sizes.clear();
        }
        Scanner element = in_;
        element.advance();
        if (const auto number = parseNumber(element.takeWhile(isNumberChar)); number && element.accept('}')) {
            in_.seek(element.position());
            return Datum::ofTensor(tensorOf(expected.dtype, sizes, {*number}, in_));
        }
        if (in_.at("{(") && expected.kind != Type::Kind::Dict) {
            in_.advance();
            const DType dtype = isComplex(expected.dtype) ? expected.dtype : DType::Complex128;
            const Tensor parts = tensorOf(partOf(dtype), {2}, items(')', {}), in_);
            in_.expect('}');
            return Datum::ofTensor(Tensor::fromBytes(dtype, sizes, parts.bytes()));
        }
        std::vector<Datum> keys;
        std::vector<Datum> values = items('}', expected, &keys);
        return Datum::ofDict(std::move(keys), std::move(values));
    }

    /// `annotate(List[int], [])` and `torch.device("cpu")` stand for their last argument.
    Datum argument(const Type& expected) {
        Datum datum = parse(expected);
        in_.expect(')');
        return datum;
    }

    Datum word(const Type& expected) {
        static constexpr CharSet endsWord(",:");
        if (in_.accept("<Tensor>")) {
            return Datum::ofTensor(missingTensor(expected));
        }
        if (in_.accept("annotate(")) {
            const Type annotated = parseType(in_);
            in_.expect(',');
            return argument(annotated);
        }
        if (in_.accept("torch.device(")) {
            return argument({});
        }
        if (namesAreTypes_ && isWordChar(in_.peek()) && !isDigit(in_.peek())) {
            return Datum::ofType(parseType(in_));
        }
        const std::string_view text = trimmed(in_.takeUntil(endsWord));
        if (const auto number = parseNumber(text)) {
            return expected.kind == Type::Kind::Float  ? Datum::ofFloat(*parseDouble(text))
                   : expected.kind == Type::Kind::Bool ? Datum::ofBool(number->asFloat() != 0)
                                                       : *number;
        }
        if (text.empty()) {
            in_.failExpecting("a value");
        }
        if (text == "True" || text == "False") {
            return Datum::ofBool(text == "True");
        }
        return text == "None" ? Datum() : parseComplex(text).value_or(Datum::ofSymbol(std::string(text)));
    }

    Scanner& in_;
    bool namesAreTypes_;
};

/// What the attribute holds, as far as the node tells.
Type expectedType(std::string_view op, std::string_view name, const Type& result, std::string_view text) {
    if (op == "onnx::ConstantOfShape" && name == "value") {
        return Type::tensor(result.dtype, Shape{{1}});
    }
    if (op.starts_with("onnx::") && op != "onnx::Constant" && isOnnxFloatAttribute(name)) {
        const Type real = Type::of(Type::Kind::Float);
        return text.starts_with('[') ? Type::of(Type::Kind::List, {real}) : real;
    }
    return name == "value" && (op.ends_with("Constant") || op == "prim::ConstantMKLDNNTensor") ? result : Type();
}

std::string printTensor(const Tensor& tensor, Losses& losses, std::string_view subject) {
    if (tensor.isMissing()) {
        return "<Tensor>";
    }
    if (isComplex(tensor.dtype) && tensor.elementCount() == 1) {
        const Tensor parts = Tensor::fromBytes(partOf(tensor.dtype), {2}, tensor.loaded().bytes());
        return fmt::format("{{({},{})}}", elementText(parts, 0), elementText(parts, 1));
    }
    const std::string_view scalar = scalarTypeName(tensor.dtype);
    if (scalar.empty() || isComplex(tensor.dtype) || tensor.elementCount() > mostPrintedElements) {
        losses.add(fmt::format("The elements of tensors that are complex, of a dtype that PyTorch lacks or larger than "
                               "{} elements are left out",
                               mostPrintedElements),
                   std::string(subject));
        return "<Tensor>";
    }
    const Tensor loaded = tensor.dtype == DType::Bool ? castTensor(tensor, DType::UInt8) : tensor.loaded();
    std::string text;
    for (std::int64_t i = 0; i < loaded.elementCount(); ++i) {
        text += ' ' + elementText(loaded, i);
    }
    return fmt::format("{} [ CPU{}Type{{{}}} ]", text, scalar, fmt::join(tensor.sizes, ","));
}

std::string printItem(const Datum& datum, Losses& losses, std::string_view subject) {
    if (datum.isTensor()) {
        if (!datum.tensor().isMissing()) {
            losses.add("The elements of tensors inside lists, tuples and dictionaries are left out",
                       std::string(subject));
        }
        return "<Tensor>";
    }
    return printLiteral(datum, losses, subject);
}

} // namespace

Datum parseAttributeValue(Scanner& in, std::string_view op, std::string_view name, const Type& result) {
    static constexpr CharSet endsValue(",");
    const std::size_t begin = in.position();
    const std::string_view text = trimmed(in.takeUntil(endsValue));
    Scanner value(in.text(), begin, in.position());
    const Type expected = expectedType(op, name, result, text);
    if (text.ends_with("} ]")) {
        return Datum::ofTensor(parseDisplayedTensor(value, expected));
    }
    Datum datum = LiteralParser(value, name == "types" || name == "profiled_type").parse(expected);
    return trimmed(value.rest()).empty() ? datum : Datum::ofSymbol(std::string(text));
}

std::string printLiteral(const Datum& datum, Losses& losses, std::string_view subject) {
    using Kind = Datum::Kind;
    std::vector<std::string> items;
    for (std::size_t i = 0; datum.hasItems() && !datum.is(Kind::Object) && i < datum.items().size(); ++i) {
        const std::string key = datum.is(Kind::Dict) ? printItem(datum.keys()[i], losses, subject) + ": " : "";
        items.push_back(key + printItem(datum.items()[i], losses, subject));
    }
    switch (datum.kind()) {
    case Kind::None: return "None";
    case Kind::Bool: return datum.asBool() ? "True" : "False";
    case Kind::Int: return std::to_string(datum.asInt());
    case Kind::Float: return floatLiteral(datum.asFloat());
    case Kind::String: return printString(datum.text());
    case Kind::Tensor: return printTensor(datum.tensor(), losses, subject);
    case Kind::List: return fmt::format("[{}]", fmt::join(items, ", "));
    case Kind::Tuple: return fmt::format("({}{})", fmt::join(items, ", "), items.size() == 1 ? "," : "");
    case Kind::Dict: return fmt::format("{{{}}}", fmt::join(items, ", "));
    case Kind::Type: return printType(datum.asType(), losses, subject);
    case Kind::Symbol: return datum.text();
    case Kind::Object:
    case Kind::Graph: break;
    }
    if (datum.is(Kind::Object) && datum.text() == "complex" && datum.items().size() == 2) {
        return fmt::format("{}{:+}j", floatLiteral(datum.items()[0].asFloat()), datum.items()[1].asFloat());
    }
    losses.add("Objects and graphs that are used as values are left out", std::string(subject));
    return datum.is(Kind::Graph) ? "<Graph>" : "object(0)";
}

} // namespace graphloupe::torchscript
