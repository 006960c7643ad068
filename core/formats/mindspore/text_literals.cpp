#include "core/formats/mindspore/text_literals.h"

#include "core/base/text.h"
#include "core/formats/mindspore/conventions.h"
#include "core/formats/mindspore/text_tokens.h"
#include "core/formats/mindspore/text_types.h"
#include "core/ir/elements.h"

#include <fmt/ranges.h>

namespace graphloupe::mindspore {
namespace {

using Kind = Datum::Kind;

constexpr CharSet endsLiteral(",)]}\n");
constexpr CharSet separatesElements(" \t\n[],");

std::optional<bool> parseBool(std::string_view word) {
    if (word == "true" || word == "True") {
        return true;
    }
    return word == "false" || word == "False" ? std::optional(false) : std::nullopt;
}

/// `I64(1)`, `F32(0.5)`, `Bool(1)`.
std::optional<Datum> scalar(DType dtype, std::string_view text) {
    if (isFloat(dtype)) {
        const std::optional<double> number = parseDouble(text);
        return number ? std::optional(Datum::ofFloat(dtype == DType::Float32 ? float(*number) : *number))
                      : std::nullopt;
    }
    const std::optional<std::int64_t> number = parseBool(text) ? *parseBool(text) : parseInt(text);
    if (!number) {
        return std::nullopt;
    }
    return dtype == DType::Bool ? Datum::ofBool(*number != 0) : Datum::ofInt(*number);
}

Tensor missingTensor(DType dtype, const Shape& shape) {
    const std::optional<Sizes> sizes = Type::tensor(dtype, shape).fixedSizes();
    return {dtype, sizes.value_or(Sizes()), MissingData{"the dump does not print its elements", sizes.has_value()}};
}

/// Unchanged where the text is abridged.
Tensor withElements(Tensor tensor, std::string_view text) {
    std::vector<double> reals;
    std::vector<std::int64_t> integers;
    Scanner scanner(text);
    for (scanner.takeWhile(separatesElements); !scanner.atEnd(); scanner.takeWhile(separatesElements)) {
        const std::string_view word = scanner.takeWhile([](char c) { return !separatesElements(c); });
        const std::optional<Datum> number = scalar(isFloat(tensor.dtype) ? DType::Float64 : DType::Int64, word);
        if (!number) {
            return tensor;
        }
        isFloat(tensor.dtype) ? reals.push_back(number->asFloat()) : integers.push_back(number->asInt());
    }
    double count = 1;
    for (const std::int64_t size : tensor.sizes) {
        count *= static_cast<double>(size);
    }
    if (tensor.dtype == DType::Unknown || static_cast<double>(reals.size() + integers.size()) != count) {
        return tensor;
    }
    return isFloat(tensor.dtype) ? tensorFromDoubles(tensor.dtype, tensor.sizes, reals)
                                 : tensorFromInts(tensor.dtype, tensor.sizes, integers);
}

/// After `Tensor(`.
std::optional<Datum> takeTensor(Scanner& scanner) {
    if (const std::optional<std::int64_t> typeId = parseInt(scanner.takeWhile(isDigit))) {
        scanner.expect(')');
        return Datum::ofTensor(
            missingTensor(dtypeOfTypeId(*typeId), scanner.peek() == '[' ? takeShape(scanner) : Shape()));
    }
    if (!scanner.accept("shape=")) {
        return std::nullopt;
    }
    const Shape shape = takeShape(scanner);
    scanner.expect(", dtype=");
    Tensor tensor = missingTensor(dtypeOfName(scanner.takeWhile(isWordChar)), shape);
    if (scanner.accept(", value=")) {
        // The elements may run over several lines.
        const std::string_view elements = scanner.takeWhile([](char c) { return c != ')' && c != '%' && c != '#'; });
        tensor = withElements(std::move(tensor), elements);
    }
    while (scanner.accept(',')) {
        takeItem(scanner);
    }
    scanner.expect(')');
    return Datum::ofTensor(std::move(tensor));
}

Datum takeSequence(Scanner& scanner, BareWord bareWord) {
    const char closer = scanner.peek() == '(' ? ')' : ']';
    scanner.advance();
    std::vector<Datum> items;
    items.reserve(4);
    for (scanner.skipSpaces(); scanner.peek() != closer; scanner.skipSpaces()) {
        items.push_back(takeLiteral(scanner, bareWord));
        if (!scanner.accept(',')) {
            break;
        }
    }
    scanner.expect(closer);
    return closer == ')' ? Datum::ofTuple(std::move(items)) : Datum::ofList(std::move(items));
}

std::optional<Datum> takeDict(Scanner& scanner, BareWord bareWord) {
    std::vector<Datum> keys;
    std::vector<Datum> items;
    scanner.advance();
    for (scanner.skipSpaces(); scanner.peek() == '"'; scanner.skipSpaces()) {
        keys.push_back(Datum::ofString(std::string(takeString(scanner))));
        if (!scanner.accept(':')) {
            return std::nullopt;
        }
        items.push_back(takeLiteral(scanner, bareWord));
        scanner.accept(',');
    }
    return scanner.accept('}') ? std::optional(Datum::ofDict(std::move(keys), std::move(items))) : std::nullopt;
}

std::optional<Datum> takeStructured(Scanner& scanner, BareWord bareWord) {
    switch (scanner.peek()) {
    case '"': return Datum::ofString(std::string(takeString(scanner)));
    case '(':
    case '[': return takeSequence(scanner, bareWord);
    case '{': return takeDict(scanner, bareWord);
    default: break;
    }
    if (scanner.accept('@') || scanner.accept("call @") || scanner.accept("FuncGraph::") || scanner.accept("Graph::")) {
        return Datum::ofSymbol('@' + takeName(scanner, NameKind::Graph));
    }
    const std::string_view word = scanner.takeWhile(isWordChar);
    if (!scanner.accept('(')) {
        return std::nullopt;
    }
    if (word == "Tensor") {
        return takeTensor(scanner);
    }
    const DType dtype = dtypeOfName(word);
    const std::string_view number = takeItem(scanner);
    return dtype != DType::Unknown && scanner.accept(')') ? scalar(dtype, number) : std::nullopt;
}

Datum bareLiteral(std::string_view text, BareWord bareWord) {
    if (!text.empty() && (isDigit(text[0]) || text[0] == '-' || text == "inf" || text == "nan")) {
        if (const std::optional<std::int64_t> integer = parseInt(text)) {
            return Datum::ofInt(*integer);
        }
        if (const std::optional<double> real = parseDouble(text)) {
            return Datum::ofFloat(*real);
        }
    }
    if (const std::optional<bool> flag = parseBool(text)) {
        return Datum::ofBool(*flag);
    }
    if (text == "None") {
        return {};
    }
    if (const DType dtype = dtypeOfName(text); dtype != DType::Unknown) {
        return Datum::ofType(Type::tensor(dtype));
    }
    if (text.starts_with("Tensor[") || text.starts_with("Tensor(")) {
        if (const Type type = parseType(text); type.dtype != DType::Unknown) {
            return Datum::ofType(Type::tensor(type.dtype));
        }
    }
    if (text == "U" || text == "UMonad[U]" || text == "IO" || text == "IOMonad[IO]") {
        return Datum::ofSymbol(text[0] == 'U' ? "U" : "IO");
    }
    const bool isString = bareWord == BareWord::IsString && text.find_first_of("([{") == std::string_view::npos;
    return isString ? Datum::ofString(std::string(text)) : Datum::ofSymbol(std::string(text));
}

std::string tensorText(const Tensor& tensor) {
    const auto* missing = std::get_if<MissingData>(&tensor.storage);
    const Sizes sizes = missing && !missing->sizesKnown ? Sizes{-2} : tensor.sizes;
    std::string elements = "[...]";
    if (!missing && !nameOfDType(tensor.dtype).empty() && tensor.elementCount() <= largestWrittenTensor) {
        const Tensor loaded = tensor.loaded();
        elements = sizes.empty() ? "" : "[";
        for (std::int64_t index = 0, count = loaded.elementCount(); index < count; ++index) {
            elements += (index > 0 ? " " : "") + elementText(loaded, index);
        }
        elements += sizes.empty() ? "" : "]";
    }
    return fmt::format("Tensor(shape=[{}], dtype={}, value={})", fmt::join(sizes, ", "), nameOfDType(tensor.dtype),
                       elements);
}

std::string modernText(const Model& model, const Datum& datum) {
    std::vector<std::string> items;
    for (std::size_t index = 0; datum.hasItems() && index < datum.items().size(); ++index) {
        const std::string key = datum.keys().empty() ? "" : modernText(model, datum.keys()[index]) + ": ";
        items.push_back(key + modernText(model, datum.items()[index]));
    }
    switch (datum.kind()) {
    case Kind::None: return "None";
    case Kind::Bool: return fmt::format("Bool({})", datum.asInt());
    case Kind::Int: return fmt::format("I64({})", datum.asInt());
    case Kind::Float: {
        const auto narrow = static_cast<float>(datum.asFloat());
        return narrow == datum.asFloat() ? fmt::format("F32({})", narrow) : fmt::format("F64({})", datum.asFloat());
    }
    case Kind::String: {
        std::string text = '"' + printable(datum.text()) + '"';
        if (!readsAs(text, datum, BareWord::IsString)) {
            std::replace(text.begin() + 1, text.end() - 1, '"', '\'');
        }
        return text;
    }
    case Kind::Tensor: return tensorText(datum.tensor());
    case Kind::Tuple: return fmt::format("({})", fmt::join(items, ", "));
    case Kind::List: return fmt::format("[{}]", fmt::join(items, ", "));
    case Kind::Dict:
    case Kind::Object: return fmt::format("{{{}}}", fmt::join(items, ", "));
    case Kind::Graph: return '@' + nameText(model[datum.graph()].name, NameKind::Graph);
    case Kind::Type:
        return nameOfDType(datum.asType().dtype).empty() ? "None" : std::string(nameOfDType(datum.asType().dtype));
    case Kind::Symbol: break;
    }
    const std::string_view graph = missingGraphName(datum);
    return graph.empty() ? printable(datum.text()) : '@' + nameText(graph, NameKind::Graph);
}

} // namespace

Datum takeLiteral(Scanner& scanner, BareWord bareWord) {
    const Scanner::Nesting nesting(scanner);
    scanner.skipSpaces();
    const std::size_t begin = scanner.position();
    if (std::optional<Datum> datum = takeStructured(scanner, bareWord)) {
        scanner.skipSpaces();
        if (scanner.atEnd() || endsLiteral(scanner.peek())) {
            return std::move(*datum);
        }
    }
    scanner.seek(begin);
    return bareLiteral(takeItem(scanner), bareWord);
}

BareWord bareWordIn(std::string_view attributeName) {
    return attributeName == "value" ? BareWord::IsSymbol : BareWord::IsString;
}

void takeAttributes(Scanner& scanner, std::vector<Attribute>& attributes) {
    const char closer = scanner.peek() == '{' ? '}' : ']';
    scanner.advance();
    for (scanner.skipSpaces(); scanner.peek() != closer; scanner.skipSpaces()) {
        const std::string_view name = scanner.takeWhile([](char c) { return c != ':' && c != '=' && !endsLiteral(c); });
        if (!scanner.accept(':') && !scanner.accept('=')) {
            scanner.failExpecting("':' and the attribute's value");
        }
        const std::size_t begin = scanner.position();
        Datum value = takeLiteral(scanner, bareWordIn(trimmed(name)));
        attributes.push_back(
            {std::string(trimmed(name)), std::move(value), {}, std::string(trimmed(scanner.since(begin)))});
        if (!scanner.accept(',')) {
            break;
        }
    }
    scanner.expect(closer);
}

std::string literalText(const Model& model, const Datum& datum, std::string_view spelling, BareWord bareWord) {
    const bool isKept = !spelling.empty() && readsAs(spelling, datum, bareWord);
    return isKept ? std::string(spelling) : modernText(model, datum);
}

bool readsAs(std::string_view text, const Datum& datum, BareWord bareWord) {
    try {
        Scanner scanner(text);
        return takeLiteral(scanner, bareWord) == datum && scanner.atEnd();
    } catch (const SyntaxError&) {
        return false;
    }
}

} // namespace graphloupe::mindspore
