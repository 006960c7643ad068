#include "core/formats/python_expression.h"

#include "core/base/limits.h"
#include "core/base/text.h"

#include <fmt/ranges.h>

#include <ranges>

namespace graphloupe {
namespace {

using Expression = PythonExpression;
using Form = PythonExpression::Kind;

constexpr int notPrecedence = 3;
constexpr int sumPrecedence = 9;
constexpr int signPrecedence = 11;
constexpr int powerPrecedence = 12;
constexpr int atomPrecedence = 13;

struct Infix {
    std::string_view sign;
    int precedence;
};

// Longer signs come before those that they begin with.
constexpr Infix infixes[] = {{"**", 12}, {"//", 10}, {"<<", 8}, {">>", 8}, {"==", 4}, {"!=", 4},  {"<=", 4},
                             {">=", 4},  {"*", 10},  {"/", 10}, {"%", 10}, {"@", 10}, {"+", 9},   {"-", 9},
                             {"&", 7},   {"^", 6},   {"|", 5},  {"<", 4},  {">", 4},  {"and", 2}, {"or", 1}};

std::string unescaped(std::string_view quoted) {
    std::string text;
    for (std::size_t index = 0; index < quoted.size(); ++index) {
        const bool isEscape = quoted[index] == '\\' && index + 1 < quoted.size();
        const std::size_t known = isEscape ? std::string_view("nt\\'\"").find(quoted[index + 1]) : std::string::npos;
        text += known == std::string::npos ? quoted[index] : "\n\t\\'\""[known];
        index += known == std::string::npos ? 0 : 1;
    }
    return text;
}

class ExpressionParser {
public:
    explicit ExpressionParser(Scanner& in) : in_(in) {}

    Expression expression(int lowestPrecedence = 0) {
        const Scanner::Nesting nesting(in_);
        const int linksAround = links_;
        Expression left = prefixed();
        while (const Infix* infix = nextInfix(lowestPrecedence)) {
            in_.advance(infix->sign.size());
            Expression right = expression(infix->sign == "**" ? signPrecedence : infix->precedence + 1);
            left = wrapped(Form::Operator, std::move(left), infix->sign);
            left.parts.push_back(std::move(right));
        }
        links_ = linksAround;
        return left;
    }

private:
    void skip() {
        in_.skipSpaces();
        while (openBrackets_ > 0 && (in_.peek() == '\n' || in_.peek() == '#')) {
            in_.takeLine();
            in_.skipWhitespace();
        }
    }

    bool accept(char sign) {
        skip();
        return in_.accept(sign);
    }

    /// Chains such as `a + b + c` deepen the tree without any bracket.
    Expression wrapped(Form form, Expression inner, std::string_view text = {}) {
        if (++links_ > limits::textNesting) {
            in_.fail(fmt::format("this expression chains more than {} operations", limits::textNesting));
        }
        Expression outer{.kind = form, .text = std::string(text), .offset = inner.offset};
        outer.parts.push_back(std::move(inner));
        return outer;
    }

    const Infix* nextInfix(int lowestPrecedence) {
        skip();
        const auto* infix = std::ranges::find_if(infixes, [&](const Infix& each) {
            return in_.peek() == each.sign[0] && (isWordChar(each.sign[0]) ? in_.atWord(each.sign) : in_.at(each.sign));
        });
        const bool isAssignment = infix != std::end(infixes) && in_.peek(infix->sign.size()) == '=';
        return infix == std::end(infixes) || isAssignment || infix->precedence < lowestPrecedence ? nullptr : infix;
    }

    Expression prefixed() {
        skip();
        const std::size_t begin = in_.position();
        if (in_.peek() == '-' && isDigit(in_.peek(1))) {
            Expression negative = number();
            if (skip(); !in_.at("**")) {
                return negative;
            }
            in_.seek(begin);
        }
        if (!in_.acceptWord("not") && !in_.accept('-') && !in_.accept('+') && !in_.accept('~')) {
            return postfixed(atom());
        }
        const std::string_view sign = in_.since(begin);
        Expression result = wrapped(Form::Operator, expression(sign == "not" ? notPrecedence : signPrecedence), sign);
        result.offset = begin;
        return result;
    }

    Expression number() {
        const std::size_t begin = in_.position();
        in_.accept('-');
        in_.takeWhile([](char c) { return isDigit(c) || c == '.'; });
        if (in_.accept('e') || in_.accept('E')) {
            in_.advance(in_.peek() == '-' || in_.peek() == '+' ? 1 : 0);
            in_.takeWhile(isDigit);
        }
        const std::string_view digits = in_.since(begin);
        const std::optional<std::int64_t> whole = parseInt(digits);
        const std::optional<double> real = parseDouble(digits);
        if (real && in_.accept('j')) {
            return {.literal = Datum::ofObject("complex", {Datum::ofString("real"), Datum::ofString("imag")},
                                               {Datum::ofFloat(0), Datum::ofFloat(*real)}),
                    .offset = begin};
        }
        if (!whole && (!real || digits.find_first_of(".eE") == std::string_view::npos)) {
            throw SyntaxError(fmt::format("{} is no number of 64 bits", digits.substr(0, 40)), begin);
        }
        return {.literal = whole ? Datum::ofInt(*whole) : Datum::ofFloat(*real), .offset = begin};
    }

    Expression name() {
        const std::size_t begin = in_.position();
        do {
            if (in_.takeWhile(isWordChar).empty()) {
                in_.failExpecting("a value");
            }
        } while (in_.peek() == '.' && isWordChar(in_.peek(1)) && in_.accept('.'));
        const std::string_view text = in_.since(begin);
        if (text == "None" || text == "True" || text == "False") {
            return {.literal = text == "None" ? Datum() : Datum::ofBool(text == "True"), .offset = begin};
        }
        return {.kind = Form::Name, .text = std::string(text), .offset = begin};
    }

    Expression atom() {
        Expression result{.offset = in_.position()};
        const char first = in_.peek();
        if (isDigit(first) || (first == '.' && isDigit(in_.peek(1)))) {
            return number();
        }
        if (first == '\'' || first == '"') {
            result.literal = Datum::ofString(unescaped(in_.takeQuoted()));
        } else if (in_.accept("...")) {
            result.literal = Datum::ofSymbol("Ellipsis");
        } else if (first == '<') {
            result.kind = Form::Name;
            result.text = in_.takeBracketed();
        } else if (in_.accept('[')) {
            result.kind = Form::List;
            readItems(']', [&] { result.parts.push_back(expression()); });
        } else if (in_.accept('{')) {
            result.kind = Form::Dict;
            readItems('}', [&] { readEntry(result); });
        } else if (in_.accept('(')) {
            return tupleOrSingle(')', [&] { return expression(); });
        } else {
            return name();
        }
        return result;
    }

    void readEntry(Expression& dict) {
        dict.parts.push_back(expression());
        in_.expect(':');
        dict.parts.push_back(expression());
    }

    /// After the opening bracket. Gives whether there was a comma.
    bool readItems(char closing, const auto& readItem) {
        ++openBrackets_;
        bool hasComma = false;
        while (!accept(closing)) {
            readItem();
            if (!accept(',')) {
                in_.expect(closing);
                break;
            }
            hasComma = true;
        }
        --openBrackets_;
        return hasComma;
    }

    Expression tupleOrSingle(char closing, const auto& readItem) {
        Expression tuple{.kind = Form::Tuple, .offset = in_.position() - 1};
        const bool hasComma = readItems(closing, [&] { tuple.parts.push_back(readItem()); });
        return hasComma || tuple.parts.empty() ? std::move(tuple) : std::move(tuple.parts[0]);
    }

    Expression argument() {
        Expression value = expression();
        return value.kind == Form::Name && accept('=') ? wrapped(Form::Keyword, expression(), value.text)
                                                       : std::move(value);
    }

    Expression index() {
        Expression slice = wrapped(Form::Call, {.kind = Form::Name, .text = "slice", .offset = in_.position()});
        do {
            skip();
            const bool isOmitted = in_.peek() == ':' || in_.peek() == ',' || in_.peek() == ']';
            slice.parts.push_back(isOmitted ? Expression() : expression());
        } while (accept(':'));
        return slice.parts.size() == 2 ? std::move(slice.parts[1]) : std::move(slice);
    }

    Expression postfixed(Expression result) {
        while (true) {
            if (in_.accept('(')) {
                result = wrapped(Form::Call, std::move(result));
                readItems(')', [&] { result.parts.push_back(sibling([&] { return argument(); })); });
            } else if (in_.accept('[')) {
                result = wrapped(Form::Subscript, std::move(result));
                result.parts.push_back(tupleOrSingle(']', [&] { return sibling([&] { return index(); }); }));
            } else if (in_.peek() == '.' && isWordChar(in_.peek(1)) && in_.accept('.')) {
                result = wrapped(Form::Attribute, std::move(result), in_.takeWhile(isWordChar));
            } else {
                return result;
            }
        }
    }

    /// An item beside others does not deepen the tree for those.
    Expression sibling(const auto& read) {
        const int linksAround = links_;
        Expression item = read();
        links_ = linksAround;
        return item;
    }

    Scanner& in_;
    int openBrackets_ = 0;
    int links_ = 0;
};

int precedenceOf(const Expression& expression) {
    if (expression.kind != Form::Operator) {
        const bool isNegative = expression.literal.isNumber() && expression.literal.asFloat() < 0;
        return isNegative ? signPrecedence : atomPrecedence;
    }
    if (expression.parts.size() == 1) {
        return expression.text == "not" ? notPrecedence : signPrecedence;
    }
    return std::ranges::find(infixes, expression.text, &Infix::sign)->precedence;
}

std::string textWithin(const Expression& operand, int lowestPrecedence) {
    const std::string text = pythonText(operand);
    return precedenceOf(operand) < lowestPrecedence ? "(" + text + ")" : text;
}

std::string operatorText(const Expression& expression) {
    const int precedence = precedenceOf(expression);
    const std::vector<Expression>& parts = expression.parts;
    if (parts.size() == 1) {
        return expression.text + (expression.text == "not" ? " " : "") + textWithin(parts[0], precedence);
    }
    const bool isPower = precedence == powerPrecedence;
    return fmt::format("{0}{3}{1}{3}{2}", textWithin(parts[0], precedence + (isPower ? 1 : 0)), expression.text,
                       textWithin(parts[1], precedence + (isPower ? 0 : 1)), precedence > sumPrecedence ? "" : " ");
}

std::string bracketed(bool isTuple, const auto& texts) {
    const std::string items = fmt::to_string(fmt::join(texts, ", "));
    return !isTuple ? "[" + items + "]" : "(" + items + (std::ranges::size(texts) == 1 ? ",)" : ")");
}

std::string quotedString(std::string_view text) {
    std::string quoted = "'";
    for (const char c : text) {
        quoted += c == '\n' ? "\\n" : c == '\\' || c == '\'' ? std::string{'\\', c} : std::string(1, c);
    }
    return quoted + "'";
}

} // namespace

const PythonExpression* PythonExpression::keyword(std::string_view name) const {
    const auto found = std::ranges::find_if(
        parts, [&](const PythonExpression& part) { return part.kind == Kind::Keyword && part.text == name; });
    return found == parts.end() ? nullptr : found->parts.data();
}

PythonExpression readPythonExpression(Scanner& in) {
    return ExpressionParser(in).expression();
}

PythonExpression parsePythonExpression(std::string_view text) {
    Scanner in(text);
    PythonExpression expression = readPythonExpression(in);
    if (in.skipWhitespace(); !in.atEnd()) {
        in.failExpecting("the end of the expression");
    }
    return expression;
}

std::string pythonText(const PythonExpression& expression) {
    const std::vector<Expression>& parts = expression.parts;
    const auto texts = parts | std::views::transform(pythonText);
    switch (expression.kind) {
    case Form::Literal: return pythonRepr(expression.literal);
    case Form::Name: return expression.text;
    case Form::Attribute: return textWithin(parts[0], atomPrecedence) + "." + expression.text;
    case Form::Call: return fmt::format("{}({})", texts[0], fmt::join(texts | std::views::drop(1), ", "));
    case Form::Keyword: return expression.text + "=" + texts[0];
    case Form::Subscript: return fmt::format("{}[{}]", textWithin(parts[0], atomPrecedence), texts[1]);
    case Form::Operator: return operatorText(expression);
    case Form::Dict: break;
    default: return bracketed(expression.kind == Form::Tuple, texts);
    }
    std::vector<std::string> entries;
    for (std::size_t index = 0; index < parts.size(); index += 2) {
        entries.push_back(pythonText(parts[index]) + ": " + pythonText(parts[index + 1]));
    }
    return fmt::format("{{{}}}", fmt::join(entries, ", "));
}

std::string pythonRepr(const Datum& datum) {
    switch (datum.kind()) {
    case Datum::Kind::None: return "None";
    case Datum::Kind::Bool: return datum.asBool() ? "True" : "False";
    case Datum::Kind::Int: return fmt::to_string(datum.asInt());
    case Datum::Kind::Float: {
        const std::string text = fmt::to_string(datum.asFloat());
        return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
    }
    case Datum::Kind::String: return quotedString(datum.text());
    case Datum::Kind::Symbol: return datum.text();
    case Datum::Kind::List:
    case Datum::Kind::Tuple:
        return bracketed(datum.is(Datum::Kind::Tuple), datum.items() | std::views::transform(pythonRepr));
    case Datum::Kind::Object:
        return fmt::format("{}({})", datum.text(), fmt::join(datum.items() | std::views::transform(pythonRepr), ", "));
    default: fail("Python has no literal for {}", datumText(datum, 40));
    }
}

} // namespace graphloupe
