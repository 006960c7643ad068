#include "core/formats/torch_export/sympy.h"

#include "core/base/limits.h"
#include "core/base/text.h"

#include <map>

namespace graphloupe::fx {
namespace {

using Syntax = PythonExpression::Kind;

std::string_view signOfSympyClass(std::string_view name) {
    static const std::map<std::string_view, std::string_view> signs{
        {"Add", "+"},       {"Mul", "*"},          {"FloorDiv", "//"},         {"CleanDiv", "//"},
        {"Rational", "/"},  {"Pow", "**"},         {"PowByNatural", "**"},     {"Equality", "=="},
        {"Eq", "=="},       {"Ne", "!="},          {"Unequality", "!="},       {"StrictLessThan", "<"},
        {"LessThan", "<="}, {"GreaterThan", ">="}, {"StrictGreaterThan", ">"}, {"And", "and"},
        {"Or", "or"},
    };
    const auto found = signs.find(name);
    return found == signs.end() ? std::string_view() : found->second;
}

/// Takes the sign off a term such as `-3` or `-2*s0`, if it has one.
bool dropMinus(PythonExpression& term) {
    if (term.literal.is(Datum::Kind::Int) && term.literal.asInt() < 0 && term.literal.asInt() != INT64_MIN) {
        term.literal = Datum::ofInt(-term.literal.asInt());
        return true;
    }
    if (term.kind == Syntax::Operator && term.text == "-" && term.parts.size() == 1) {
        term = PythonExpression(term.parts[0]);
        return true;
    }
    return term.kind == Syntax::Operator && term.text == "*" && dropMinus(term.parts[0]);
}

PythonExpression joined(std::string_view sign, PythonExpression left, PythonExpression right) {
    const bool isNegation = sign == "*" && left.literal == Datum::ofInt(-1);
    const bool isDifference = sign == "+" && dropMinus(right);
    PythonExpression result{.kind = Syntax::Operator, .text = std::string(isNegation || isDifference ? "-" : sign)};
    if (!isNegation) {
        result.parts.push_back(std::move(left));
    }
    result.parts.push_back(std::move(right));
    return result;
}

void turnIntoSympy(PythonExpression& formula) {
    for (PythonExpression& part : std::span(formula.parts).subspan(formula.kind == Syntax::Call ? 1 : 0)) {
        turnIntoSympy(part);
    }
    if (formula.kind == Syntax::Name) {
        formula.text =
            fmt::format("Symbol({}, positive=True, integer=True)", pythonRepr(Datum::ofString(formula.text)));
    } else if (formula.kind == Syntax::Operator && formula.parts.size() == 2) {
        // Python's own operators would make something else of these.
        static const std::map<std::string, std::string> classes{
            {"//", "FloorDiv"}, {"==", "Eq"}, {"!=", "Ne"}, {"and", "And"}, {"or", "Or"}};
        if (const auto found = classes.find(formula.text); found != classes.end()) {
            formula.kind = Syntax::Call;
            formula.parts.insert(formula.parts.begin(), {.kind = Syntax::Name, .text = found->second});
        }
    }
}

} // namespace

PythonExpression formulaOfSympy(PythonExpression sympy) {
    std::vector<PythonExpression>& parts = sympy.parts;
    if (sympy.isCallOf("Symbol") && parts.size() > 1 && parts[1].literal.is(Datum::Kind::String)) {
        return {.kind = Syntax::Name, .text = parts[1].literal.text()};
    }
    if (sympy.isCallOf("Float") && parts.size() > 1 && parts[1].literal.is(Datum::Kind::String)) {
        return {.literal = Datum::ofFloat(parseDouble(parts[1].literal.text()).value_or(0))};
    }
    for (PythonExpression& part : parts) {
        part = formulaOfSympy(std::move(part));
    }
    if (sympy.isCallOf("Integer") && parts.size() == 2) {
        return std::move(parts[1]);
    }
    const std::string_view sign = sympy.kind == Syntax::Call ? signOfSympyClass(parts[0].text) : "";
    if (sign.empty() || parts.size() < 3 || parts.size() > limits::textNesting) {
        return sympy;
    }
    PythonExpression result = std::move(parts[1]);
    for (PythonExpression& next : std::span(parts).subspan(2)) {
        result = joined(sign, std::move(result), std::move(next));
    }
    return result;
}

std::string formulaOfSympy(std::string_view sympy) {
    try {
        return pythonText(formulaOfSympy(parsePythonExpression(sympy)));
    } catch (const SyntaxError&) {
        return std::string(sympy);
    }
}

std::string sympyOfFormula(std::string_view formula) {
    try {
        PythonExpression parsed = parsePythonExpression(formula);
        turnIntoSympy(parsed);
        return pythonText(parsed);
    } catch (const SyntaxError&) {
        fail("PyTorch cannot take '{}' as a size: it must be a name, or a formula of names", printable(formula));
    }
}

Dim dimOfFormula(std::string formula) {
    const std::optional<std::int64_t> size = parseInt(formula);
    return size ? Dim{*size} : Dim{.symbol = std::move(formula)};
}

} // namespace graphloupe::fx
