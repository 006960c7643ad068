#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/aten/rules/composites/syntax.h"
#include "core/dialects/aten/rules/composites/tokens.h"
#include "core/dialects/aten/rules/rule_support.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <set>

namespace graphloupe::aten::composites {
namespace {

struct Infix {
    std::string_view symbol;
    int precedence;
    std::string_view function;
};

constexpr int comparisonPrecedence = 3;
constexpr int signPrecedence = 8;
constexpr Infix infixes[] = {
    {"or", 1, ""},         {"and", 2, ""},         {"==", 3, "equals"},     {"!=", 3, "differs"},
    {"<", 3, "lt"},        {"<=", 3, "le"},        {">", 3, "gt"},          {">=", 3, "ge"},
    {"in", 3, "is_among"}, {"|", 4, "bitwise_or"}, {"&", 5, "bitwise_and"}, {"+", 6, "add"},
    {"-", 6, "sub"},       {"*", 7, "mul"},        {"/", 7, "div"},         {"//", 7, "floor_divide"},
    {"%", 7, "remainder"}, {"@", 7, "matmul"},     {"**", 9, "pow"},
};

constexpr std::pair<std::string_view, Annotation> annotations[] = {
    {"Any", Annotation::Any},         {"Tensor", Annotation::Tensor},       {"Number", Annotation::Number},
    {"Bool", Annotation::Bool},       {"String", Annotation::String},       {"List", Annotation::List},
    {"Complex", Annotation::Complex}, {"Quantized", Annotation::Quantized}, {"Common", Annotation::Common},
    {"Real", Annotation::Real},       {"Precise", Annotation::Precise},
};

const Datum* namedConstant(std::string_view name) {
    static const auto constants = [] {
        std::map<std::string, Datum, std::less<>> named{
            {"None", Datum()},
            {"True", Datum::ofBool(true)},
            {"False", Datum::ofBool(false)},
            {"inf", Datum::ofFloat(HUGE_VAL)},
            {"nan", Datum::ofFloat(NAN)},
            {"pi", Datum::ofFloat(std::numbers::pi)},
        };
        using enum DType;
        for (const DType dtype : {Bool, UInt8, Int8, Int16, Int32, Int64, Float16, BFloat16, Float32, Float64}) {
            named.emplace(dtypeName(dtype), Datum::ofInt(codeOf(dtype)));
        }
        return named;
    }();
    const auto found = constants.find(name);
    return found == constants.end() ? nullptr : &found->second;
}

Expression literal(Datum constant) {
    return {.constant = std::move(constant)};
}

class Parser {
public:
    Parser(std::string_view fileName, std::string_view text) : fileName_(fileName), tokens_(tokensOf(text)) {}

    std::vector<Definition> definitions() {
        std::vector<Definition> all;
        while (!accept(Token::Kind::End)) {
            all.push_back(definition());
        }
        return all;
    }

private:
    using Kind = Expression::Kind;

    const Token& next() const { return tokens_[place_]; }

    [[noreturn]] void reject(std::string_view problem) const { fail("{}:{}: {}", fileName_, next().line, problem); }

    bool accept(std::string_view text) { return next().text == text && ++place_ > 0; }
    bool accept(Token::Kind kind) { return next().kind == kind && ++place_ > 0; }

    void expect(std::string_view text) {
        if (!accept(text)) {
            reject(fmt::format("expected '{}'", text));
        }
    }

    std::string name() {
        if (next().kind != Token::Kind::Name || namedConstant(next().text)) {
            reject("expected a name");
        }
        return std::string(tokens_[place_++].text);
    }

    std::vector<std::string> names() {
        std::vector<std::string> all{name()};
        while (accept(",")) {
            all.push_back(name());
        }
        return all;
    }

    Definition definition() {
        Definition defined{.isOperator = accept("op")};
        if (!defined.isOperator) {
            expect("def");
        }
        const bool isBracketed = accept("[");
        defined.names = names();
        if (isBracketed) {
            expect("]");
        }
        expect("(");
        for (; !accept(")"); accept(",")) {
            defined.formals.push_back(formal(defined.isOperator));
        }
        variablesRead_.clear();
        defined.body = block();
        for (const Formal& each : defined.formals) {
            if (!each.name.starts_with('_') && !variablesRead_.contains(each.name)) {
                reject(fmt::format("{} never reads '{}'", defined.names[0], each.name));
            }
        }
        return defined;
    }

    Formal formal(bool isOfOperator) {
        Formal parsed{.annotation = isOfOperator ? Annotation::Plain : Annotation::Any, .isVariadic = accept("*")};
        parsed.name = name();
        if (accept(":")) {
            const auto* found = std::ranges::find(annotations, name(), [](const auto& entry) { return entry.first; });
            if (found == std::end(annotations)) {
                reject("no such annotation");
            }
            parsed.annotation = found->second;
        }
        if (accept("=")) {
            parsed.fallback = constantValue(expression());
        }
        return parsed;
    }

    Datum constantValue(const Expression& value) const {
        if (value.kind != Kind::List && value.kind != Kind::Constant) {
            reject("expected a constant");
        }
        std::vector<Datum> items;
        for (const Expression& item : value.parts) {
            items.push_back(constantValue(item));
        }
        return value.kind == Kind::List ? Datum::ofList(std::move(items)) : value.constant;
    }

    std::vector<Statement> block() {
        expect(":");
        if (!accept(Token::Kind::LineEnd)) {
            return {statement()};
        }
        if (!accept(Token::Kind::Indent)) {
            reject("expected an indented block");
        }
        std::vector<Statement> statements;
        while (!accept(Token::Kind::Dedent)) {
            statements.push_back(statement());
        }
        return statements;
    }

    Statement statement() {
        using enum Statement::Kind;
        Statement parsed;
        for (const auto& [word, kind] :
             {std::pair{"return", Return}, {"refuse", Refuse}, {"if", If}, {"for", For}, {"while", While}}) {
            if (parsed.kind == Assign && accept(word)) {
                parsed.kind = kind;
            }
        }
        if (parsed.kind == Assign || parsed.kind == For) {
            parsed.targets = names();
            expect(parsed.kind == For ? "in" : "=");
        }
        const char* start = next().text.data();
        parsed.value = expressions();
        parsed.text = {start, tokens_[place_ - 1].text.data() + tokens_[place_ - 1].text.size()};
        if (parsed.kind == If || parsed.kind == For || parsed.kind == While) {
            parsed.body = block();
        } else if (!accept(Token::Kind::LineEnd)) {
            reject("expected the end of the line");
        }
        if (parsed.kind == If && accept("else")) {
            parsed.otherwise = block();
        }
        return parsed;
    }

    /// Several make a tuple.
    Expression expressions() {
        Expression tuple{Kind::Tuple, {}, {expression()}};
        while (accept(",")) {
            tuple.parts.push_back(expression());
        }
        return tuple.parts.size() == 1 ? std::move(tuple.parts[0]) : std::move(tuple);
    }

    Expression expression() {
        Expression value = infix(1);
        if (!accept("if")) {
            return value;
        }
        Expression condition = infix(1);
        expect("else");
        return {Kind::Conditional, {}, {std::move(condition), std::move(value), expression()}};
    }

    /// As far as its operators bind at least so tightly.
    Expression infix(int weakest) {
        Expression left = prefixed();
        while (true) {
            const Infix* found = std::ranges::find(infixes, next().text, &Infix::symbol);
            if (found == std::end(infixes) || found->precedence < weakest) {
                return left;
            }
            ++place_;
            Expression right = infix(found->precedence + 1);
            if (found->symbol == "and") {
                left = {Kind::Conditional, {}, {std::move(left), std::move(right), literal(Datum::ofBool(false))}};
            } else if (found->symbol == "or") {
                left = {Kind::Conditional, {}, {std::move(left), literal(Datum::ofBool(true)), std::move(right)}};
            } else {
                left = {Kind::Call, std::string(found->function), {std::move(left), std::move(right)}};
            }
        }
    }

    Expression prefixed() {
        if (accept("not")) {
            return {Kind::Call, "__not__", {infix(comparisonPrecedence)}};
        }
        if (accept("~")) {
            return {Kind::Call, "bitwise_not", {infix(signPrecedence)}};
        }
        if (accept("-")) {
            Expression operand = infix(signPrecedence);
            if (operand.constant.is(Datum::Kind::Int)) {
                return literal(Datum::ofInt(-operand.constant.asInt()));
            }
            return operand.constant.is(Datum::Kind::Float) ? literal(Datum::ofFloat(-operand.constant.asFloat()))
                                                           : Expression{Kind::Call, "neg", {std::move(operand)}};
        }
        Expression value = atom();
        while (accept("[")) {
            value = {Kind::Index, {}, {std::move(value)}};
            for (; !accept("]"); accept(",")) {
                value.parts.push_back(subscript());
            }
        }
        return value;
    }

    Expression subscript() {
        if (accept("...")) {
            return {Kind::Ellipsis};
        }
        const auto bound = [&] {
            return next().text == ":" || next().text == "," || next().text == "]" ? Expression() : expression();
        };
        Expression start = bound();
        if (!accept(":")) {
            return start;
        }
        return {Kind::Slice, {}, {std::move(start), bound(), accept(":") ? bound() : literal(Datum::ofInt(1))}};
    }

    Expression argument() {
        if (accept("*")) {
            return {Kind::Spread, {}, {expression()}};
        }
        if (next().kind != Token::Kind::Name || tokens_[place_ + 1].text != "=") {
            return expression();
        }
        std::string keyword = name();
        expect("=");
        return {Kind::Keyword, std::move(keyword), {expression()}};
    }

    Expression list() {
        Expression items{Kind::List};
        for (; !accept("]"); accept(",")) {
            items.parts.push_back(argument());
            if (items.parts.size() == 1 && accept("for")) {
                items.kind = Kind::Comprehension;
                items.targets = names();
                expect("in");
                items.parts.push_back(infix(1));
                items.parts.push_back(accept("if") ? infix(1) : literal(Datum::ofBool(true)));
            }
        }
        return items;
    }

    Expression atom() {
        const std::string_view text = next().text;
        if (accept(Token::Kind::String)) {
            return literal(Datum::ofString(std::string(text.substr(1, text.size() - 2))));
        }
        if (const std::optional<double> number = parseDouble(text); number && accept(Token::Kind::Number)) {
            const std::optional<std::int64_t> whole = parseInt(text);
            return literal(whole ? Datum::ofInt(*whole) : Datum::ofFloat(*number));
        }
        if (const Datum* constant = namedConstant(text); constant && accept(text)) {
            return literal(*constant);
        }
        if (accept("[")) {
            return list();
        }
        if (accept("(")) {
            Expression inner = expressions();
            expect(")");
            return inner;
        }
        Expression named{Kind::Variable, name()};
        if (!accept("(")) {
            variablesRead_.insert(named.name);
            return named;
        }
        for (named.kind = Kind::Call; !accept(")"); accept(",")) {
            named.parts.push_back(argument());
        }
        return named;
    }

    std::string_view fileName_;
    std::vector<Token> tokens_;
    std::size_t place_ = 0;
    std::set<std::string> variablesRead_;
};

} // namespace

std::vector<Definition> parseDefinitions(std::string_view fileName, std::string_view text) {
    return Parser(fileName, text).definitions();
}

} // namespace graphloupe::aten::composites
