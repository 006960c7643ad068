#include "core/base/text.h"
#include "core/formats/torch_mlir/syntax.h"
#include "core/ir/narrow_float.h"
#include "core/ir/packed_bits.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <bit>
#include <charconv>

namespace graphloupe::mlir {
namespace {

constexpr CharSet isNumberChar = CharSet::word(".+-");
/// A resource begins with its alignment.
constexpr std::size_t alignmentDigits = 8;

std::optional<std::uint64_t> parseUnsigned(std::string_view text) {
    const bool isHex = text.starts_with("0x");
    std::uint64_t number = 0;
    const auto [end, error] =
        std::from_chars(text.data() + (isHex ? 2 : 0), text.data() + text.size(), number, isHex ? 16 : 10);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::optional<std::uint64_t> parseIntegerBits(std::string_view text) {
    if (text == "true" || text == "false") {
        return text == "true" ? 1 : 0;
    }
    const auto magnitude = parseUnsigned(text.substr(text.starts_with('-') ? 1 : 0));
    return magnitude && text.starts_with('-') ? 0 - *magnitude : magnitude;
}

/// A float may be given by its bits, in hexadecimal.
std::optional<std::uint64_t> parseElementBits(std::string_view text, DType dtype) {
    if (!isFloat(dtype) || text.starts_with("0x")) {
        return parseIntegerBits(text);
    }
    const std::optional<double> number = parseDouble(text);
    if (!number) {
        return std::nullopt;
    }
    return dtype == DType::Float64   ? std::bit_cast<std::uint64_t>(*number)
           : dtype == DType::Float32 ? std::bit_cast<std::uint32_t>(static_cast<float>(*number))
                                     : encodeNarrowFloat(dtype, *number);
}

double floatOfBits(std::uint64_t bits, DType dtype) {
    if (dtype == DType::Float64) {
        return std::bit_cast<double>(bits);
    }
    if (dtype == DType::Float32) {
        return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    }
    const std::span<const float> table = narrowFloatTable(dtype);
    return table[bits % table.size()];
}

Bytes packCodes(std::span<const std::uint64_t> codes, int bits) {
    return Bytes::build((codes.size() * bits + 7) / 8, [&](std::span<std::byte> out) {
        std::ranges::fill(out, std::byte{0});
        for (std::size_t i = 0; i < codes.size(); ++i) {
            writeBits(out.data(), bits, static_cast<std::int64_t>(i), codes[i]);
        }
    });
}

Bytes decodeHex(std::string_view digits) {
    std::string bytes;
    if (!absl::HexStringToBytes(digits, &bytes)) {
        fail("its data is not pairs of hexadecimal digits");
    }
    return Bytes::fromString(std::move(bytes));
}

/// `elements` holds one for each position, or one for all.
void store(Tensor& tensor, Bytes elements, std::int64_t count) {
    if (count == tensor.elementCount()) {
        tensor.storage = std::move(elements);
    } else if (count == 1) {
        tensor.storage = SplatData{std::move(elements)};
    } else {
        fail("a tensor of shape {} has {} elements here", sizesText(tensor.sizes), count);
    }
}

/// MLIR gives each element whole bytes, except that it may pack booleans.
void storeHex(Tensor& tensor, std::string_view digits) {
    const Bytes bytes = decodeHex(digits);
    const int bits = bitsPerElement(tensor.dtype);
    const std::int64_t count = tensor.elementCount();
    const auto size = static_cast<std::int64_t>(bytes.size());
    if (tensor.dtype != DType::Bool && bits >= 8) {
        if (size % (bits / 8) != 0) {
            fail("{} bytes are not whole elements of {}", size, dtypeName(tensor.dtype));
        }
        return store(tensor, bytes, size / (bits / 8));
    }
    const int storedBits = tensor.dtype == DType::Bool ? 1 : bits;
    const bool isPacked = size != count && size == (count * storedBits + 7) / 8;
    std::vector<std::uint64_t> codes(isPacked ? count : size);
    for (std::int64_t i = 0; i < std::ssize(codes); ++i) {
        const std::uint64_t code = readBits(bytes.data(), isPacked ? storedBits : 8, i);
        codes[i] = tensor.dtype == DType::Bool ? std::min<std::uint64_t>(code, 1) : code;
    }
    store(tensor, packCodes(codes, bits), std::ssize(codes));
}

void storeList(Tensor& tensor, Scanner in) {
    static constexpr CharSet isPunctuation("[](), \t\n");
    const int parts = isComplex(tensor.dtype) ? 2 : 1;
    const DType part = parts == 1 ? tensor.dtype : tensor.dtype == DType::Complex64 ? DType::Float32 : DType::Float64;
    std::vector<std::uint64_t> codes;
    for (in.takeWhile(isPunctuation); !in.atEnd(); in.takeWhile(isPunctuation)) {
        const std::size_t begin = in.position();
        const std::optional<std::uint64_t> code = parseElementBits(in.takeWhile(isNumberChar), part);
        if (!code) {
            in.seek(begin);
            in.failExpecting(fmt::format("a number of type {}", dtypeName(part)));
        }
        codes.push_back(part == DType::Bool ? *code & 1 : *code);
    }
    store(tensor, packCodes(codes, bitsPerElement(part)), std::ssize(codes) / parts);
}

void storeResource(Tensor& tensor, Scanner in, const Definitions& definitions) {
    const std::string key = parseKey(in);
    const auto found = definitions.resources.find(key);
    if (found != definitions.resources.end() && found->second.size() >= alignmentDigits) {
        storeHex(tensor, found->second.substr(alignmentDigits));
    } else {
        tensor.storage =
            MissingData{key == "__elided__" ? "the dump leaves its elements out"
                                            : fmt::format("the dump lacks the resource '{}'", printable(key))};
    }
}

/// ` : f32` after a number or a string.
Type parseTypeSuffix(Scanner& in, const Definitions& definitions) {
    const std::size_t begin = in.position();
    in.skipSpaces();
    if (in.accept(':') && (in.skipSpaces(), atType(in))) {
        return parseType(in, definitions);
    }
    in.seek(begin);
    return {};
}

TypedDatum parseNumber(Scanner& in, const Definitions& definitions, DType bareType) {
    const std::size_t begin = in.position();
    const std::string_view text = in.takeWhile(isNumberChar);
    Type type = parseTypeSuffix(in, definitions);
    const DType dtype = type.isKnown() ? type.dtype : bareType;
    const std::optional<std::uint64_t> bits = parseIntegerBits(text);
    if (bits && !isFloat(dtype)) {
        const auto integer = static_cast<std::int64_t>(*bits);
        return {dtype == DType::Bool ? Datum::ofBool(integer != 0) : Datum::ofInt(integer), std::move(type)};
    }
    const std::optional<double> number = bits && text.starts_with("0x") ? floatOfBits(*bits, dtype) : parseDouble(text);
    if (!number) {
        throw SyntaxError(fmt::format("'{}' is not a number", printable(text)), begin);
    }
    return {Datum::ofFloat(*number), std::move(type)};
}

Datum parseArray(Scanner& in, const Definitions& definitions) {
    std::vector<Datum> items;
    in.expect('[');
    for (skipBlank(in); !in.accept(']'); skipBlank(in)) {
        items.push_back(parseAttributeValue(in, definitions).datum);
        skipBlank(in);
        if (in.peek() != ']') {
            in.expect(',');
        }
    }
    Type itemType = !items.empty() && !items[0].isTensor() && !items[0].hasItems() ? items[0].type() : Type();
    return Datum::ofList(std::move(items), std::move(itemType));
}

Datum parseNestedDictionary(Scanner& in, const Definitions& definitions) {
    std::vector<Attribute> entries;
    parseDictionary(in, definitions, entries);
    std::vector<Datum> keys;
    std::vector<Datum> items;
    for (Attribute& entry : entries) {
        keys.push_back(Datum::ofString(std::move(entry.name)));
        items.push_back(std::move(entry.value));
    }
    return Datum::ofDict(std::move(keys), std::move(items));
}

/// `@f`, `#map`, `affine_map<...>`, `#dialect.kind<...>`, `loc(...)`: text that means something to MLIR alone.
TypedDatum parseSymbolic(Scanner& in, const Definitions& definitions) {
    const std::size_t begin = in.position();
    if (in.accept('@')) {
        do {
            parseKey(in);
        } while (in.accept("::@"));
    } else {
        in.accept('#');
        if (in.takeWhile(isNameChar).empty()) {
            in.failExpecting("an attribute value");
        }
        while (in.peek() == '<' || in.peek() == '(' || in.peek() == '[') {
            in.takeBracketed();
        }
        parseTypeSuffix(in, definitions);
    }
    return {Datum::ofSymbol(std::string(in.since(begin)))};
}

} // namespace

bool atTensorLiteral(const Scanner& in) {
    return in.at("dense<") || in.at("dense_resource<") || in.at("opaque<") || in.at("#stream.parameter.named<") ||
           in.at("#flow.parameter.named<");
}

TypedDatum parseTensorLiteral(Scanner& in, const Definitions& definitions) {
    const std::size_t begin = in.position();
    const std::string_view keyword = in.takeWhile([](char c) { return c != '<'; });
    const std::size_t opening = in.position();
    in.takeBracketed();
    Scanner inside(in.text(), opening + 1, in.position() - 1);
    const std::string_view literal = in.since(begin);
    in.skipWhitespace();
    in.expect(':');
    in.skipWhitespace();
    Type type = parseType(in, definitions);
    const std::optional<Sizes> sizes = type.fixedSizes();
    if (!sizes) {
        return {Datum::ofSymbol(std::string(in.since(begin))), std::move(type)};
    }
    Tensor tensor{.dtype = type.dtype, .sizes = *sizes};
    if (!keyword.starts_with("dense")) {
        tensor.storage = MissingData{keyword == "opaque" ? "the dump leaves its elements out"
                                                         : "its elements are in a parameter file"};
    } else if (bitsPerElement(type.dtype) == 0) {
        tensor.storage = MissingData{fmt::format("elements of {} cannot be read", printable(type.spelling))};
    } else if (keyword == "dense_resource") {
        storeResource(tensor, inside, definitions);
    } else if (inside.accept("\"0x")) {
        storeHex(tensor, inside.rest().substr(0, inside.rest().find('"')));
    } else {
        storeList(tensor, inside);
    }
    if (tensor.isMissing() || keyword == "dense_resource") {
        tensor.residue = literal;
    }
    return {Datum::ofTensor(std::move(tensor)), std::move(type)};
}

TypedDatum parseAttributeValue(Scanner& in, const Definitions& definitions, DType bareType) {
    const Scanner::Nesting nesting(in);
    const char first = in.peek();
    if (isDigit(first) || first == '-') {
        return parseNumber(in, definitions, bareType);
    }
    if (first == '"') {
        return {Datum::ofString(parseString(in)), parseTypeSuffix(in, definitions)};
    }
    if (first == '[' || first == '{') {
        return {first == '[' ? parseArray(in, definitions) : parseNestedDictionary(in, definitions)};
    }
    if (in.acceptWord("true") || in.acceptWord("false")) {
        return {Datum::ofBool(first == 't')};
    }
    if (atTensorLiteral(in)) {
        return parseTensorLiteral(in, definitions);
    }
    if (first == '(' || atType(in)) {
        return {Datum::ofType(parseType(in, definitions))};
    }
    return parseSymbolic(in, definitions);
}

Attribute attributeOf(std::string name, TypedDatum value, std::string_view text) {
    std::string residue = value.datum.isTensor() ? std::move(value.type.spelling) : std::string(text);
    return {.name = std::move(name), .value = std::move(value.datum), .residue = std::move(residue)};
}

void parseDictionary(Scanner& in, const Definitions& definitions, std::vector<Attribute>& attributes) {
    in.expect('{');
    for (skipBlank(in); !in.accept('}'); skipBlank(in)) {
        std::string name = parseKey(in);
        skipBlank(in);
        if (in.accept('=')) {
            skipBlank(in);
            const std::size_t begin = in.position();
            TypedDatum value = parseAttributeValue(in, definitions);
            attributes.push_back(attributeOf(std::move(name), std::move(value), in.since(begin)));
            skipBlank(in);
        } else {
            attributes.push_back({std::move(name), Datum::ofSymbol("unit")});
        }
        if (in.peek() != '}') {
            in.expect(',');
        }
    }
}

} // namespace graphloupe::mlir
