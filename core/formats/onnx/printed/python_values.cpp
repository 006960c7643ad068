#include "core/formats/onnx/printed/python_values.h"

#include "core/base/text.h"
#include "core/ir/elements.h"

#include <QString>

#include <onnx/onnx_pb.h>

#include <charconv>

namespace graphloupe::onnx_format {
namespace {

std::string takeReprString(Scanner& in) {
    const bool isBytes = in.accept('b');
    in.accept('u');
    std::string text;
    for (Scanner quoted(in.takeQuoted()); !quoted.atEnd();) {
        text += quoted.takeWhile([](char c) { return c != '\\'; });
        if (!quoted.accept('\\')) {
            break;
        }
        const char kind = quoted.peek();
        quoted.advance();
        const std::string_view digits = quoted.rest().substr(0, kind == 'x'   ? 2
                                                                : kind == 'u' ? 4
                                                                : kind == 'U' ? 8
                                                                              : 0);
        std::uint32_t code = 0;
        if (digits.empty()) {
            text += kind == 'n' ? '\n' : kind == 't' ? '\t' : kind == 'r' ? '\r' : kind;
        } else if (std::from_chars(digits.data(), digits.data() + digits.size(), code, 16).ec != std::errc()) {
            in.fail("the string before this has a damaged escape");
        } else {
            text += isBytes ? std::string(1, static_cast<char>(code))
                            : QString::fromStdU32String({static_cast<char32_t>(code)}).toStdString();
        }
        quoted.advance(digits.size());
    }
    return text;
}

std::optional<Datum> reprNumber(std::string_view word) {
    if (word == "True" || word == "False") {
        return Datum::ofBool(word == "True");
    }
    // Python 2 marked long integers.
    word.remove_suffix(word.ends_with('L') ? 1 : 0);
    if (const auto whole = parseInt(word); whole && word != "-0") {
        return Datum::ofInt(*whole);
    }
    std::uint64_t large = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), large);
    if (error == std::errc() && end == word.data() + word.size()) {
        return Datum::ofInt(static_cast<std::int64_t>(large));
    }
    const auto real = parseDouble(word);
    return real ? std::optional(Datum::ofFloat(*real)) : std::nullopt;
}

void flattenInto(const Datum& value, std::vector<Datum>& elements) {
    if (!value.hasItems()) {
        elements.push_back(value);
        return;
    }
    for (const Datum& item : value.items()) {
        flattenInto(item, elements);
    }
}

bool areAll(const std::vector<Datum>& values, std::initializer_list<Datum::Kind> kinds) {
    return std::ranges::all_of(values, [&](const Datum& value) { return std::ranges::count(kinds, value.kind()) > 0; });
}

double reprReal(const Datum& number) {
    return number.is(Datum::Kind::Float) ? number.asFloat() : static_cast<double>(number.asInt());
}

} // namespace

bool atPythonString(const Scanner& in) {
    const char quote = in.peek(in.peek() == 'b' || in.peek() == 'u' ? 1 : 0);
    return quote == '\'' || quote == '"';
}

Datum takeReprValue(Scanner& in) {
    static constexpr CharSet isNumberChar = CharSet::word("+-.");
    in.skipWhitespace();
    if (atPythonString(in)) {
        return Datum::ofString(takeReprString(in));
    }
    if (in.peek() == '[' || in.peek() == '(') {
        std::vector<Datum> items;
        parsePythonItems(in, in.peek(), in.peek() == '[' ? ']' : ')', [&] { items.push_back(takeReprValue(in)); });
        return Datum::ofList(std::move(items));
    }
    const std::size_t start = in.position();
    const std::string_view word = in.takeWhile(isNumberChar);
    if (word == "None") {
        return {};
    }
    if (word.starts_with("np.") && in.peek() == '(') {
        if (const Datum arguments = takeReprValue(in); arguments.items().size() == 1) {
            return arguments.items()[0];
        }
    }
    if (const std::optional<Datum> number =
            reprNumber(word.starts_with("np.") ? word.substr(3, word.size() - 4) : word)) {
        return *number;
    }
    in.seek(start);
    in.failExpecting("a number, a string or a list");
}

std::string_view takeReprBrackets(Scanner& in) {
    static constexpr CharSet matters("(){}'\"%");
    const std::size_t start = in.position();
    int depth = 0;
    do {
        in.takeWhile([](char c) { return !matters(c); });
        const char c = in.peek();
        if (in.atEnd() || in.at("%\"")) {
            in.failExpecting("the end of the tensor");
        }
        if (c == '\'' || c == '"') {
            in.takeQuoted();
        } else {
            depth += c == '(' || c == '{' ? 1 : c == '%' ? 0 : -1;
            in.advance();
        }
    } while (depth > 0);
    return in.since(start + 1).substr(0, in.position() - start - 2);
}

std::optional<Tensor> tensorOfRepr(const Datum& elements, DType dtype, const Sizes& sizes) {
    using enum Datum::Kind;
    std::vector<Datum> flat;
    flattenInto(elements, flat);
    if (std::ssize(flat) != elementCount(sizes)) {
        return std::nullopt;
    }
    if (dtype == DType::String && areAll(flat, {String})) {
        std::vector<std::string> strings;
        std::ranges::transform(flat, std::back_inserter(strings), &Datum::text);
        return Tensor::fromStrings(sizes, std::move(strings));
    }
    if ((isInteger(dtype) || dtype == DType::Bool) && areAll(flat, {Int, Bool})) {
        return tensorFromInts(dtype, sizes, Datum::ofList(std::move(flat)).asInts());
    }
    if (isFloat(dtype) && areAll(flat, {Int, Float})) {
        std::vector<double> numbers;
        std::ranges::transform(flat, std::back_inserter(numbers), reprReal);
        return tensorFromDoubles(dtype, sizes, numbers);
    }
    return std::nullopt;
}

bool setAttributeValue(const Datum& value, onnx::AttributeProto& attribute) {
    using enum Datum::Kind;
    using Proto = onnx::AttributeProto;
    const bool isList = value.hasItems();
    const std::vector<Datum> items = isList ? value.items() : std::vector{value};
    if (areAll(items, {Int, Bool})) {
        attribute.set_type(isList ? Proto::INTS : Proto::INT);
        for (const Datum& item : items) {
            isList ? attribute.add_ints(item.asInt()) : attribute.set_i(item.asInt());
        }
    } else if (areAll(items, {Int, Bool, Float})) {
        attribute.set_type(isList ? Proto::FLOATS : Proto::FLOAT);
        for (const Datum& item : items) {
            const auto number = static_cast<float>(reprReal(item));
            isList ? attribute.add_floats(number) : attribute.set_f(number);
        }
    } else if (areAll(items, {String})) {
        attribute.set_type(isList ? Proto::STRINGS : Proto::STRING);
        for (const Datum& item : items) {
            *(isList ? attribute.add_strings() : attribute.mutable_s()) = item.text();
        }
    } else {
        return false;
    }
    return true;
}

void settleAttributeType(onnx::AttributeProto& attribute, int type) {
    using Proto = onnx::AttributeProto;
    const bool isList = type == Proto::FLOATS || type == Proto::STRINGS || type == Proto::TENSORS;
    if (attribute.has_i() && type == Proto::FLOAT) {
        attribute.set_f(static_cast<float>(attribute.i()));
        attribute.clear_i();
    } else if (attribute.type() == Proto::INTS && isList && (type == Proto::FLOATS || attribute.ints().empty())) {
        for (const std::int64_t number : attribute.ints()) {
            attribute.add_floats(static_cast<float>(number));
        }
        attribute.clear_ints();
    } else if (!attribute.has_ref_attr_name() || type == Proto::UNDEFINED) {
        return;
    }
    attribute.set_type(static_cast<Proto::AttributeType>(type));
}

} // namespace graphloupe::onnx_format
