#include "core/formats/literal.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/printed_literal.h"
#include "core/ir/elements.h"

#include <QByteArray>
#include <QUtf8StringView>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <cmath>

namespace graphloupe {
namespace {

using nlohmann::json;
using Kind = Type::Kind;

constexpr std::int64_t maxSpelledElements = 64;

// In the order of Type::Kind.
constexpr std::array<std::string_view, 14> kindNames{"unknown", "tensor",   "sparse-tensor", "list",  "tuple",
                                                     "dict",    "optional", "int",           "float", "bool",
                                                     "string",  "none",     "function",      "other"};

[[noreturn]] void reject(const json& found, std::string_view wanted) {
    fail("expected {}, but found {}", wanted, printable(jsonText(found, -1).substr(0, 60)));
}

const json& member(const json& object, const char* key) {
    if (!object.contains(key)) {
        reject(object, fmt::format("an object with \"{}\"", key));
    }
    return object[key];
}

std::string toBase64(std::string_view bytes) {
    return QByteArray::fromRawData(bytes.data(), std::ssize(bytes)).toBase64().toStdString();
}

std::string textOf(const json& value) {
    if (value.is_object() && value.contains("bytes")) {
        const auto decoded = QByteArray::fromBase64Encoding(QByteArray::fromStdString(textOf(value["bytes"])),
                                                            QByteArray::AbortOnBase64DecodingErrors);
        if (!decoded) {
            reject(value["bytes"], "base64");
        }
        return (*decoded).toStdString();
    }
    if (!value.is_string()) {
        reject(value, "a string");
    }
    return value.get<std::string>();
}

json textToJson(const std::string& bytes) {
    return QUtf8StringView(bytes).isValidUtf8() ? json(bytes) : json{{"bytes", toBase64(bytes)}};
}

std::optional<double> nonFiniteOf(const json& value) {
    const auto number = value.is_string() ? parseDouble(value.get<std::string>()) : std::nullopt;
    return number && !std::isfinite(*number) ? number : std::nullopt;
}

double floatOf(const json& value) {
    if (value.is_number()) {
        return value.get<double>();
    }
    if (const auto number = nonFiniteOf(value)) {
        return *number;
    }
    reject(value, "a number");
}

std::int64_t intOf(const json& value) {
    if (value.is_boolean()) {
        return value.get<bool>() ? 1 : 0;
    }
    const bool isWhole = value.is_number_float() && std::trunc(value.get<double>()) == value.get<double>() &&
                         std::abs(value.get<double>()) <= 0x1p53;
    if (!value.is_number_integer() && !isWhole) {
        reject(value, "a whole number");
    }
    return value.get<std::int64_t>();
}

std::int64_t intWithin(const json& value, DType dtype) {
    const std::int64_t number = intOf(value);
    const int bits = dtype == DType::Bool ? 1 : bitsPerElement(dtype);
    const bool isNegative = number < 0 && !value.is_number_unsigned();
    const std::uint64_t magnitude = isNegative ? ~static_cast<std::uint64_t>(number) : number;
    if ((isNegative && !isSignedInteger(dtype)) ||
        static_cast<int>(std::bit_width(magnitude)) > bits - (isSignedInteger(dtype) ? 1 : 0)) {
        fail("{} does not fit in {}", jsonText(value), dtypeName(dtype));
    }
    return number;
}

void collectElements(const json& value, const Sizes& sizes, std::size_t axis, std::vector<const json*>& elements) {
    if (axis == sizes.size() ? value.is_array() : !value.is_array() || std::ssize(value) != sizes[axis]) {
        fail("the lists of a tensor must be equally long and deep, but along axis {} they differ", axis);
    }
    if (axis == sizes.size()) {
        elements.push_back(&value);
        return;
    }
    for (const json& item : value) {
        collectElements(item, sizes, axis + 1, elements);
    }
}

DType guessDType(const std::vector<const json*>& elements) {
    const auto all = [&](auto holds) { return !elements.empty() && std::ranges::all_of(elements, holds); };
    return all([](const json* element) { return element->is_boolean(); })                            ? DType::Bool
           : all([](const json* element) { return element->is_number_integer(); })                   ? DType::Int64
           : all([](const json* element) { return element->is_string() && !nonFiniteOf(*element); }) ? DType::String
                                                                                                     : DType::Float32;
}

template <typename Convert>
auto convertEach(const std::vector<const json*>& elements, Convert convert) {
    std::vector<decltype(convert(*elements[0]))> converted;
    converted.reserve(elements.size());
    for (const json* element : elements) {
        converted.push_back(convert(*element));
    }
    return converted;
}

Tensor tensorFromLists(const json& value, DType dtype) {
    Sizes sizes;
    for (const json* level = &value; level && level->is_array(); level = level->empty() ? nullptr : &level->front()) {
        sizes.push_back(std::ssize(*level));
    }
    std::vector<const json*> elements;
    collectElements(value, sizes, 0, elements);
    dtype = dtype == DType::Unknown ? guessDType(elements) : dtype;
    if (dtype == DType::String) {
        return Tensor::fromStrings(sizes, convertEach(elements, textOf));
    }
    if (isInteger(dtype) || dtype == DType::Bool) {
        return tensorFromInts(dtype, sizes, convertEach(elements, [&](const json& e) { return intWithin(e, dtype); }));
    }
    const std::vector<double> numbers = convertEach(elements, floatOf);
    Tensor tensor = tensorFromDoubles(dtype, sizes, numbers);
    const std::vector<double> held = isFloat(dtype) ? toDoubles(tensor) : numbers;
    for (std::size_t index = 0; index < numbers.size(); ++index) {
        if (std::isfinite(numbers[index]) && !std::isfinite(held[index])) {
            fail("{} does not fit in {}", numbers[index], dtypeName(dtype));
        }
    }
    return tensor;
}

Tensor tensorFromObject(const json& value) {
    const DType dtype = dtypeFromJson(value["dtype"]);
    if (value.contains("data") && !value.contains("shape")) {
        return tensorFromLists(value["data"], dtype);
    }
    const auto sizes = Type::tensor(dtype, shapeFromJson(member(value, "shape"))).fixedSizes();
    if (value.contains("missing")) {
        return {dtype, sizes.value_or(Sizes()), MissingData{textOf(value["missing"]), sizes.has_value()}};
    }
    if (!sizes) {
        reject(value["shape"], "a shape of numbers");
    }
    if (value.contains("bytes")) {
        return Tensor::fromBytes(dtype, *sizes, Bytes::fromString(textOf(value)));
    }
    if (value.contains("fill")) {
        return {dtype, *sizes, SplatData{tensorFromLists(value["fill"], dtype).bytes()}};
    }
    Tensor tensor = tensorFromLists(member(value, "data"), dtype);
    if (tensor.elementCount() != elementCount(*sizes)) {
        fail("a tensor of shape {} cannot hold {} elements", sizesText(*sizes), tensor.elementCount());
    }
    tensor.sizes = *sizes;
    return tensor;
}

/// `types` holds one type for all items, or one for each.
std::vector<Datum> itemsFromJson(const json& value, std::span<const Type> types) {
    if (!value.is_array()) {
        reject(value, "a list");
    }
    std::vector<Datum> items;
    for (const json& item : value) {
        const std::size_t index = types.size() == 1 ? 0 : items.size();
        items.push_back(datumFromJson(item, index < types.size() ? types[index] : Type()));
    }
    return items;
}

Datum dictFromJson(const json& value, const Type& wanted) {
    const Type keyType = wanted.items.size() == 2 ? wanted.items[0] : Type();
    const Type itemType = wanted.items.size() == 2 ? wanted.items[1] : Type();
    std::vector<Datum> keys;
    std::vector<Datum> items;
    for (const auto& [key, item] : value.items()) {
        const bool isNumbered = keyType.kind == Kind::Int || isInteger(keyType.dtype);
        keys.push_back(isNumbered ? Datum::ofInt(intOf(parseJson(key))) : Datum::ofString(key));
        items.push_back(datumFromJson(item, itemType));
    }
    return Datum::ofDict(std::move(keys), std::move(items));
}

/// The forms that say for themselves what they are.
std::optional<Datum> datumFromObject(const json& value) {
    if (value.contains("dtype")) {
        return Datum::ofTensor(tensorFromObject(value));
    }
    if (value.contains("list")) {
        const Type itemType = value.contains("of") ? typeFromJson(value["of"]) : Type();
        return Datum::ofList(itemsFromJson(value["list"], {}), itemType);
    }
    if (value.contains("keys") && value.contains("items")) {
        auto keys = itemsFromJson(value["keys"], {});
        auto items = itemsFromJson(value["items"], {});
        if (keys.size() != items.size()) {
            reject(value, "as many items as keys");
        }
        return value.contains("class") ? Datum::ofObject(textOf(value["class"]), std::move(keys), std::move(items))
                                       : Datum::ofDict(std::move(keys), std::move(items));
    }
    return value.contains("tuple")    ? Datum::ofTuple(itemsFromJson(value["tuple"], {}))
           : value.contains("float")  ? Datum::ofFloat(floatOf(value["float"]))
           : value.contains("bytes")  ? Datum::ofString(textOf(value))
           : value.contains("symbol") ? Datum::ofSymbol(textOf(value["symbol"]))
           : value.contains("type")   ? std::optional(Datum::ofType(typeFromJson(value["type"])))
                                      : std::nullopt;
}

Datum listFromJson(const json& value, const Type& wanted) {
    Type itemType = wanted.items.empty() ? Type() : wanted.items[0];
    const auto isNumber = [](const json& item) { return item.is_number(); };
    if (!itemType.isKnown() && value.is_array() && !value.empty() && std::ranges::all_of(value, isNumber)) {
        const bool whole = std::ranges::all_of(value, [](const json& item) { return item.is_number_integer(); });
        itemType = Type::of(whole ? Kind::Int : Kind::Float);
    }
    std::vector<Datum> items = itemsFromJson(value, {&itemType, 1});
    return Datum::ofList(std::move(items), std::move(itemType));
}

Kind kindOf(const json& value) {
    return value.is_null()             ? Kind::None
           : value.is_boolean()        ? Kind::Bool
           : value.is_number_integer() ? Kind::Int
           : value.is_number()         ? Kind::Float
           : value.is_string()         ? Kind::String
           : value.is_array()          ? Kind::List
                                       : Kind::Dict;
}

json elementsToJson(const Tensor& tensor, std::size_t axis, std::int64_t& position) {
    if (axis < tensor.sizes.size()) {
        json list = json::array();
        for (std::int64_t i = 0; i < tensor.sizes[axis]; ++i) {
            list.push_back(elementsToJson(tensor, axis + 1, position));
        }
        return list;
    }
    if (tensor.dtype == DType::String) {
        return textToJson(tensor.strings()[position++]);
    }
    const std::string text = elementText(tensor, position++);
    return isFloat(tensor.dtype) ? numberToJson(parseDouble(text).value_or(NAN)) : parseJson(text);
}

json elementsToJson(const Tensor& tensor) {
    std::int64_t position = 0;
    return elementsToJson(tensor.loaded(), 0, position);
}

bool hasPlainElements(const Tensor& tensor) {
    return !tensor.isMissing() && !isComplex(tensor.dtype) && tensor.elementCount() > 0;
}

json tensorToJson(const Tensor& tensor) {
    json object{{"dtype", dtypeName(tensor.dtype)}, {"shape", shapeToJson(tensor.type().shape)}};
    if (const auto* missing = std::get_if<MissingData>(&tensor.storage)) {
        object["missing"] = textToJson(missing->reason);
    } else if (const auto* splat = std::get_if<SplatData>(&tensor.storage); splat && !isComplex(tensor.dtype)) {
        object["fill"] = elementsToJson(Tensor{tensor.dtype, {}, splat->element});
    } else if (tensor.dtype == DType::String ||
               (hasPlainElements(tensor) && tensor.elementCount() <= maxSpelledElements)) {
        object["data"] = elementsToJson(tensor);
    } else {
        object["bytes"] = toBase64(tensor.loaded().bytes().view());
    }
    return object;
}

json itemsToJson(const std::vector<Datum>& items, json (*convert)(const Datum&) = datumToJson) {
    json list = json::array();
    for (const Datum& item : items) {
        list.push_back(convert(item));
    }
    return list;
}

json plainJson(const Datum& datum) {
    if (datum.isTensor() && hasPlainElements(datum.tensor())) {
        return elementsToJson(datum.tensor());
    }
    if (datum.is(Datum::Kind::List) || datum.is(Datum::Kind::Tuple)) {
        return itemsToJson(datum.items(), plainJson);
    }
    return datumToJson(datum);
}

} // namespace

Datum datumFromJson(const json& value, const Type& wanted) {
    if (value.is_object()) {
        if (auto datum = datumFromObject(value)) {
            return *std::move(datum);
        }
    }
    switch (value.is_null() ? Kind::None : wanted.kind) {
    case Kind::None: return value.is_null() ? Datum() : datumFromJson(value);
    case Kind::Tensor:
    case Kind::SparseTensor: return Datum::ofTensor(tensorFromLists(value, wanted.dtype));
    case Kind::Optional: return datumFromJson(value, wanted.items.empty() ? Type() : wanted.items[0]);
    case Kind::List: return listFromJson(value, wanted);
    case Kind::Tuple: return Datum::ofTuple(itemsFromJson(value, wanted.items));
    case Kind::Bool: return Datum::ofBool(intWithin(value, DType::Bool) != 0);
    case Kind::Int: return Datum::ofInt(intOf(value));
    case Kind::Float: return Datum::ofFloat(floatOf(value));
    case Kind::String: return Datum::ofString(textOf(value));
    case Kind::Dict:
        if (!value.is_object()) {
            reject(value, "an object");
        }
        return dictFromJson(value, wanted);
    default: return datumFromJson(value, Type::of(kindOf(value)));
    }
}

Datum parseLiteral(std::string_view text, const Type& wanted) {
    const json value = literalAsJson(text, wanted);
    const bool isBareNonFinite = nonFiniteOf(value) && text.find_first_of("\"'") == text.npos;
    return datumFromJson(value, isBareNonFinite && !wanted.isKnown() ? Type::of(Kind::Float) : wanted);
}

json datumToJson(const Datum& datum) {
    switch (datum.kind()) {
    case Datum::Kind::None: return nullptr;
    case Datum::Kind::Bool: return datum.asBool();
    case Datum::Kind::Int: return datum.asInt();
    case Datum::Kind::Float:
        return std::isfinite(datum.asFloat()) ? json(datum.asFloat()) : json{{"float", numberToJson(datum.asFloat())}};
    case Datum::Kind::String: return textToJson(datum.text());
    case Datum::Kind::Tensor: return tensorToJson(datum.tensor());
    case Datum::Kind::List: {
        const auto likeFirst = [&](const Datum& item) { return item.is(datum.items()[0].kind()); };
        if (!datum.items().empty() && std::ranges::all_of(datum.items(), likeFirst)) {
            return itemsToJson(datum.items());
        }
        return {{"list", itemsToJson(datum.items())}, {"of", typeToJson(datum.itemType())}};
    }
    case Datum::Kind::Tuple: return {{"tuple", itemsToJson(datum.items())}};
    case Datum::Kind::Dict: return {{"keys", itemsToJson(datum.keys())}, {"items", itemsToJson(datum.items())}};
    case Datum::Kind::Object:
        return {{"class", textToJson(datum.text())},
                {"keys", itemsToJson(datum.keys())},
                {"items", itemsToJson(datum.items())}};
    case Datum::Kind::Type: return {{"type", typeToJson(datum.asType())}};
    case Datum::Kind::Symbol: return {{"symbol", textToJson(datum.text())}};
    case Datum::Kind::Graph: break;
    }
    fail("a graph cannot be written as a literal");
}

std::string literalText(const Datum& datum) {
    return jsonText(plainJson(datum), -1);
}

json numberToJson(double number) {
    return std::isfinite(number) ? json(number) : json(std::isnan(number) ? "nan" : number > 0 ? "inf" : "-inf");
}

json shapeToJson(const std::optional<Shape>& shape) {
    if (!shape) {
        return nullptr;
    }
    json dims = json::array();
    for (const Dim& dim : *shape) {
        dims.push_back(dim.isFixed() ? json(dim.size) : dim.symbol.empty() ? json() : json(dim.symbol));
    }
    return dims;
}

std::optional<Shape> shapeFromJson(const json& value) {
    if (value.is_null()) {
        return std::nullopt;
    }
    if (!value.is_array()) {
        reject(value, "a shape, such as [\"batch\", 3, null]");
    }
    if (value.size() > limits::rank) {
        fail("the shape has {} dimensions, and the limit is {}", value.size(), limits::rank);
    }
    Shape shape;
    for (const json& dim : value) {
        if (dim.is_null() || dim == -1 || dim == "?") {
            shape.emplace_back();
        } else if (dim.is_string()) {
            shape.push_back({.symbol = dim.get<std::string>()});
        } else if (dim.is_number_integer() && dim.get<std::int64_t>() >= 0) {
            shape.push_back({.size = dim.get<std::int64_t>()});
        } else {
            reject(dim, "a size from 0, a name or null");
        }
    }
    return shape;
}

std::int64_t countFromJson(const json& value) {
    if (!value.is_number_integer() || value.get<std::int64_t>() < 0) {
        reject(value, "a whole number from 0");
    }
    return value.get<std::int64_t>();
}

json typeToJson(const Type& type) {
    json object{{"kind", kindNames.at(static_cast<std::size_t>(type.kind))}};
    if (type.dtype != DType::Unknown) {
        object["dtype"] = dtypeName(type.dtype);
    }
    if (type.shape) {
        object["shape"] = shapeToJson(type.shape);
    }
    for (const Type& item : type.items) {
        object["items"].push_back(typeToJson(item));
    }
    if (!type.spelling.empty()) {
        object["spelling"] = textToJson(type.spelling);
    }
    return object;
}

Type typeFromJson(const json& value) {
    const auto kind = std::ranges::find(kindNames, textOf(member(value, "kind")));
    if (kind == kindNames.end()) {
        reject(value["kind"], fmt::format("one of {}", fmt::join(kindNames, ", ")));
    }
    Type type{.kind = static_cast<Kind>(kind - kindNames.begin()),
              .dtype = value.contains("dtype") ? dtypeFromJson(value["dtype"]) : DType::Unknown,
              .shape = shapeFromJson(value.value("shape", json())),
              .spelling = textOf(value.value("spelling", json("")))};
    for (const json& item : value.value("items", json::array())) {
        type.items.push_back(typeFromJson(item));
    }
    return type;
}

DType dtypeFromJson(const json& value) {
    const auto dtype = value == "unknown" ? DType::Unknown : parseDType(textOf(value));
    if (!dtype) {
        reject(value, "a dtype, such as \"float32\" or \"int64\"");
    }
    return *dtype;
}

json parseJson(std::string_view text) {
    // The parser's own callback could do this, but makes it quadratic in the length of a list.
    int depth = 0;
    bool inString = false;
    for (std::size_t index = 0; index < text.size(); ++index) {
        const char c = text[index];
        index += inString && c == '\\' ? 1 : 0;
        inString = inString != (c == '"');
        depth += inString ? 0 : int(c == '[' || c == '{') - int(c == ']' || c == '}');
        if (depth > limits::textNesting) {
            fail("the JSON is nested more than {} deep", limits::textNesting);
        }
    }
    try {
        return json::parse(text);
    } catch (const json::exception& error) {
        // The library's message begins with an id in brackets.
        const std::string_view message = error.what();
        fail("not valid JSON: {}", printable(message.substr(message.find("] ") + 2, 300)));
    }
}

std::string jsonText(const json& value, int indent) {
    return value.dump(indent, ' ', false, json::error_handler_t::replace);
}

} // namespace graphloupe
