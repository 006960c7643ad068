#include "core/formats/tensor_files/plain_files.h"

#include "core/base/text.h"
#include "core/base/text_file.h"
#include "core/formats/byte_range.h"
#include "core/formats/literal.h"
#include "core/formats/paste/scanner.h"
#include "core/formats/printed_literal.h"

#include <QString>

#include <nlohmann/json.hpp>

namespace graphloupe {
namespace {

const Type& withoutOptional(const Type& type) {
    return type.kind == Type::Kind::Optional && !type.items.empty() ? withoutOptional(type.items[0]) : type;
}

/// A table has a row for each position along the first axes. One row or one column is a flat list.
Sizes sizesForTable(const Sizes& table, const Type& expected) {
    const std::int64_t count = elementCount(table);
    const bool isFlat = table[0] == 1 || table[1] == 1;
    if (!expected.shape) {
        return !isFlat ? table : count == 1 ? Sizes() : Sizes{count};
    }
    Type type = expected;
    Shape& shape = *type.shape;
    if (table[1] > 1 && shape.size() > 1 && !shape.back().isFixed()) {
        shape.back() = {table[1]};
    }
    Sizes sizes = sizesForElements(count, type);
    for (std::size_t axis = 0; axis <= sizes.size(); ++axis) {
        if (isFlat || elementCount(std::span(sizes).first(axis)) == table[0]) {
            return sizes;
        }
    }
    fail("it has {} rows of {} numbers, which is not the layout of {}", table[0], table[1], typeText(expected));
}

std::string withoutCodeFence(std::string text) {
    const std::size_t opening = text.find_first_not_of(" \t\r\n");
    const std::size_t closing = text.rfind("\n```");
    if (closing != std::string::npos && closing > opening && text.compare(opening, 3, "```") == 0 &&
        text.find_first_not_of("` \t\r\n", closing) == std::string::npos) {
        text.erase(closing).erase(opening, lineEnd(text, opening) - opening);
    }
    return text;
}

bool beginsLikeLiteral(std::string_view text) {
    Scanner in(trimmed(text));
    if (in.at("Parameter containing:") || CharSet("[{(")(in.peek())) {
        return true;
    }
    const std::string_view function = in.takeWhile(CharSet::word("."));
    return (function.ends_with("array") || function.ends_with("tensor") || function.starts_with("np.")) &&
           in.peek() == '(';
}

/// A flat list may fill a tensor of any rank.
Datum valueFromLiteral(const nlohmann::json& literal, const Type& expected) {
    Datum value =
        datumFromJson(literal, expected.isKnown() || literal.is_object() ? expected : Type::tensor(DType::Unknown));
    if (!literal.is_array() || !value.isTensor() || value.tensor().sizes.size() != 1 || !expected.shape ||
        expected.shape->size() < 2) {
        return value;
    }
    Tensor tensor = value.tensor();
    tensor.sizes = sizesForTable({1, tensor.sizes[0]}, expected);
    return Datum::ofTensor(tensor);
}

/// As opposed to an object that spells out one value, such as `{"dtype": "int32", "data": [1]}`.
bool holdsValuesByName(const nlohmann::json& literal, const Type& expected) {
    return literal.is_object() && expected.kind != Type::Kind::Dict && !literal.contains("dtype") &&
           !literal.contains("list") && !literal.contains("tuple") &&
           !(literal.contains("keys") && literal.contains("items"));
}

/// A tokenizer prints `{'ids': tensor([[1]])}`, whose dtype the expected one outranks.
nlohmann::json withExpectedDType(nlohmann::json literal, const Type& expected) {
    if (literal.is_object() && literal.contains("data") && expected.dtype != DType::Unknown &&
        literal.value("dtype", nlohmann::json()) == "unknown") {
        literal["dtype"] = dtypeName(expected.dtype);
    }
    return literal;
}

} // namespace

std::string lowerCaseExtension(const std::filesystem::path& path) {
    return QString::fromStdString(path.extension().string()).toLower().toStdString();
}

bool isNamedAsRaw(const std::filesystem::path& path) {
    return isAmong(lowerCaseExtension(path), ".bin .raw");
}

bool isNamedAsText(const std::filesystem::path& path) {
    return isAmong(lowerCaseExtension(path), ".csv .tsv .txt .json");
}

Sizes sizesForElements(std::int64_t count, const Type& expected) {
    Sizes sizes;
    std::vector<std::size_t> open;
    for (const Dim& dim : expected.shape.value()) {
        if (!dim.isFixed()) {
            open.push_back(sizes.size());
        }
        sizes.push_back(dim.isFixed() ? dim.size : 1);
    }
    const std::int64_t fixed = elementCount(sizes);
    if (open.empty() || fixed == 0 ? count != fixed : count % fixed != 0) {
        fail("it has {} elements, but {} takes {}{}", count, typeText(expected), open.empty() ? "" : "a multiple of ",
             fixed);
    }
    if (open.size() > 1 && count != fixed) {
        fail("it has {} elements and no shape, and {} has several open sizes; give all but one of them with --dim",
             count, typeText(expected));
    }
    if (!open.empty() && fixed > 0) {
        sizes[open[0]] = count / fixed;
    }
    return sizes;
}

Tensor readRawTensor(const ByteSource& source, const Type& expected) {
    const Type& type = withoutOptional(expected);
    const int bits = bitsPerElement(type.dtype);
    if (!type.isTensor() || bits == 0 || !type.shape) {
        fail("it has no header, so it can only be read for a tensor whose dtype and rank are declared; save it with "
             "numpy.save instead");
    }
    const std::optional<Sizes> fixed = type.fixedSizes();
    if (const std::uint64_t needed = fixed ? byteCount(type.dtype, elementCount(*fixed)) : source.size();
        needed != source.size()) {
        const bool isOtherWidth =
            source.size() == 2 * needed || 2 * source.size() == needed || 4 * source.size() == needed;
        fail("it has {} bytes, but {} takes {}{}", source.size(), typeText(type), needed,
             isOtherWidth ? "; it may have been written with another dtype" : "");
    }
    if (!fixed && source.size() * 8 % bits != 0) {
        fail("it has {} bytes, which is no whole number of {} elements", source.size(), dtypeName(type.dtype));
    }
    const auto count = static_cast<std::int64_t>(source.size() * 8 / bits);
    return ByteRange(source).tensor(type.dtype, fixed ? *fixed : sizesForElements(count, type));
}

std::vector<NamedDatum> readTextTensors(const ByteSource& source, const Type& expected, std::string_view only) {
    requireTextSize(source.size());
    const std::string text = withoutCodeFence(decodeText(source.read(0, source.size()).view()));
    const Type& type = withoutOptional(expected);
    if (!beginsLikeLiteral(text) && lowerCaseExtension(source.path()) != ".json") {
        if (type.isKnown() && !type.isTensor()) {
            return {{"", parseLiteral(text, type)}};
        }
        Tensor table = parseTable(text, type);
        table.sizes = sizesForTable(table.sizes, type);
        return {{"", Datum::ofTensor(table)}};
    }
    const nlohmann::json literal = literalAsJson(text, type);
    if (!holdsValuesByName(literal, type)) {
        const bool isEntry = literal.is_object() && literal.contains(only) && type.kind == Type::Kind::Dict &&
                             literal.at(only).is_object();
        return {{"", valueFromLiteral(isEntry ? literal.at(only) : literal, type)}};
    }
    std::vector<NamedDatum> values;
    const bool hasWanted = literal.contains(only);
    for (const auto& [name, entry] : literal.items()) {
        if (hasWanted && name != only) {
            continue;
        }
        const Type entryType = hasWanted || literal.size() == 1 ? type : Type();
        try {
            values.push_back({name, valueFromLiteral(withExpectedDType(entry, entryType), entryType)});
        } catch (const Error& error) {
            // Without a type, a list of tensors of several shapes passes as plain lists.
            if (entryType.isKnown() || !entry.is_array()) {
                fail("'{}': {}", printable(name), error.what());
            }
            values.push_back({name, datumFromJson(entry)});
        }
    }
    return values;
}

} // namespace graphloupe
