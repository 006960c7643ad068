#include "core/formats/printed_literal.h"

#include "core/base/text.h"
#include "core/formats/literal.h"
#include "core/formats/paste/cleaning.h"
#include "core/formats/python_expression.h"

#include <QString>

#include <nlohmann/json.hpp>

#include <charconv>

namespace graphloupe {
namespace {

using nlohmann::json;

/// Of `np.float32`, `torch.long` or `'float16'`. Unknown for any other name.
DType printedDType(std::string_view name) {
    static const std::map<std::string_view, DType> aliases{
        {"float", DType::Float32}, {"double", DType::Float64}, {"half", DType::Float16}, {"long", DType::Int64},
        {"int", DType::Int32},     {"short", DType::Int16},    {"bool_", DType::Bool}};
    const bool isOfTorch = name.starts_with("torch.");
    name = name.substr(name.rfind('.') + 1);
    if (!isOfTorch && (name == "float" || name == "int")) {
        return name == "float" ? DType::Float64 : DType::Int64;
    }
    return aliases.contains(name) ? aliases.at(name) : parseDType(name).value_or(DType::Unknown);
}

class PrintedLiteralParser {
public:
    explicit PrintedLiteralParser(std::string_view text) : in_(text) {}

    json whole(const Type& wanted) {
        in_.skipWhitespace();
        in_.accept("Parameter containing:");
        json first = value(wanted);
        if (in_.skipWhitespace(); in_.atEnd()) {
            return first;
        }
        // A row of numbers may lack its brackets.
        if (first.is_structured()) {
            in_.failExpecting("the end of the value");
        }
        in_.accept(',');
        json row = items('\0', wanted);
        row.insert(row.begin(), std::move(first));
        return row;
    }

private:
    static const Type& itemType(const Type& container, std::size_t index) {
        static const Type unknown;
        return container.items.empty() ? unknown : container.items[std::min(index, container.items.size() - 1)];
    }

    json value(const Type& wanted) {
        if (wanted.kind == Type::Kind::Optional) {
            return value(itemType(wanted, 0));
        }
        const Scanner::Nesting nesting(in_);
        in_.skipWhitespace();
        if (in_.accept('[')) {
            return items(']', wanted);
        }
        if (in_.accept('(')) {
            return items(')', wanted);
        }
        if (in_.accept('{')) {
            return dict(wanted);
        }
        in_.advance(in_.at("b'") || in_.at("b\"") ? 1 : 0);
        return in_.peek() == '\'' || in_.peek() == '"' ? json(string()) : word(wanted);
    }

    std::string string() {
        const std::size_t begin = in_.position();
        const std::string_view inside = in_.takeQuoted();
        for (std::size_t slash = inside.find('\\'); slash != inside.npos; slash = inside.find('\\', slash + 2)) {
            if (!CharSet("nt\\'\"")(inside[slash + 1])) {
                throw SyntaxError("this string has an escape that is only read in JSON", begin);
            }
        }
        return parsePythonExpression(in_.since(begin)).literal.text();
    }

    /// NumPy's `str` has only spaces between them. `closing` is 0 for the end of the text.
    json items(char closing, const Type& wanted) {
        const bool wasInTensor = std::exchange(inTensor_, inTensor_ || wanted.isTensor());
        json list = json::array();
        while (in_.skipWhitespace(), closing == '\0' ? !in_.atEnd() : !in_.accept(closing)) {
            if (in_.atEnd()) {
                in_.failExpecting(fmt::format("'{}'", closing));
            }
            list.push_back(value(itemType(wanted, list.size())));
            if (!isWhitespace(in_.peek()) && in_.peek() != ',' && in_.peek() != closing) {
                in_.failExpecting(closing == '\0' ? "','" : fmt::format("',' or '{}'", closing));
            }
            in_.skipWhitespace();
            in_.accept(',');
        }
        inTensor_ = wasInTensor;
        return list;
    }

    json dict(const Type& wanted) {
        json object = json::object();
        while (in_.skipWhitespace(), !in_.accept('}')) {
            const json key = value({});
            in_.skipWhitespace();
            in_.expect(':');
            object[key.is_string() ? key.get<std::string>() : jsonText(key, -1)] = value(itemType(wanted, 1));
            if (in_.skipWhitespace(); in_.peek() != '}') {
                in_.expect(',');
            }
        }
        return object;
    }

    json word(const Type& wanted) {
        static constexpr CharSet isPart = CharSet::word(".+-");
        const std::size_t begin = in_.position();
        const std::string_view text = in_.takeWhile(isPart);
        refuseIfAbbreviated(text);
        if (!text.empty() && isLetter(text[0]) && in_.accept('(')) {
            return call(text, wanted);
        }
        if (std::optional<json> number = printedNumber(text)) {
            return *std::move(number);
        }
        if (text == "None" || text == "null") {
            return nullptr;
        }
        in_.seek(begin);
        if (text.ends_with('j') && text.find_first_of("0123456789") != text.npos) {
            in_.fail("complex numbers cannot be given as text; save them with numpy.save");
        }
        in_.failExpecting("a number, a list, or a string in quotes");
    }

    /// `array([1, 2], dtype=int32)`, `tensor([], size=(0, 3))`, `np.float32(1.5)` or `float('nan')`.
    json call(std::string_view function, const Type& wanted) {
        const std::string_view name = function.substr(function.rfind('.') + 1);
        const bool isArray = isAmong(name, "array asarray tensor as_tensor Tensor Array");
        DType dtype = name == "float" || name == "int" ? DType::Unknown : printedDType(function);
        if (!isArray && dtype == DType::Unknown && !isAmong(name, "float str_")) {
            throw SyntaxError(fmt::format("'{}' is Python code, which is not run; give the numbers or a tensor file",
                                          printable(function)),
                              in_.position() - function.size() - 1);
        }
        json tensor{{"data", value(Type::tensor(DType::Unknown))}};
        while (in_.skipWhitespace(), !in_.accept(')')) {
            in_.expect(',');
            in_.skipWhitespace();
            Scanner afterKey = in_;
            const std::string_view key = afterKey.takeWhile(isWordChar);
            afterKey.skipSpaces();
            in_.seek(afterKey.accept('=') ? afterKey.position() : in_.position());
            if (key == "shape" || key == "size") {
                tensor["shape"] = value({});
            } else {
                const DType named = printedDType(optionText());
                dtype = named == DType::Unknown ? dtype : named;
            }
        }
        if (!isArray || inTensor_ || (wanted.isKnown() && !wanted.isTensor())) {
            return std::move(tensor["data"]);
        }
        dtype = wanted.dtype == DType::Unknown ? dtype : wanted.dtype;
        tensor["dtype"] = dtype == DType::Unknown ? "unknown" : dtypeName(dtype);
        return tensor;
    }

    std::string_view optionText() {
        in_.skipWhitespace();
        return in_.peek() == '\'' || in_.peek() == '"' ? in_.takeQuoted() : trimmed(in_.takeUntil(CharSet(",")));
    }

    Scanner in_;
    bool inTensor_ = false;
};

} // namespace

json literalAsJson(std::string_view text, const Type& wanted) {
    if (json::accept(text)) {
        return parseJson(text);
    }
    std::string plain = QString::fromUtf8(text).replace(u'\u2212', u'-').toStdString();
    normalizeCharacters(plain);
    try {
        return PrintedLiteralParser(plain).whole(wanted);
    } catch (const SyntaxError& error) {
        const SourceSpan place = LineIndex(plain).span(error.offset, error.offset);
        const bool hasLines = trimmed(plain).find('\n') != std::string_view::npos;
        fail("{} (at {}column {})", error.what(), hasLines ? fmt::format("line {}, ", place.line) : "", place.column);
    }
}

std::optional<json> printedNumber(std::string_view word) {
    if (const std::optional<std::int64_t> whole = parseInt(word); whole && word != "-0") {
        return json(*whole);
    }
    std::uint64_t large = 0;
    if (const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), large);
        error == std::errc() && end == word.data() + word.size()) {
        return json(large);
    }
    if (const std::optional<double> number = parseDouble(word)) {
        return numberToJson(*number);
    }
    if (isAmong(word, "True true TRUE np.True_ False false FALSE np.False_")) {
        return json(word.find_first_of("Tt") != word.npos);
    }
    const std::string_view name = word.substr(word.rfind('.') + 1);
    const bool isNegative = word.starts_with('-');
    const std::string_view module = word.substr(isNegative ? 1 : 0, word.find('.') - (isNegative ? 1 : 0));
    if (isAmong(name, "nan inf") && isAmong(module, "np numpy math torch")) {
        return json(name == "inf" && isNegative ? "-inf" : name);
    }
    return std::nullopt;
}

void refuseIfAbbreviated(std::string_view word) {
    if (word == "..." || word == "\u2026") {
        fail(
            "the text is shortened with '...', so elements are missing; save the tensor with numpy.save or torch.save");
    }
}

} // namespace graphloupe
