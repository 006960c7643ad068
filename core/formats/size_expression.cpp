#include "core/formats/size_expression.h"

#include "core/formats/python_expression.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>

namespace graphloupe {
namespace {

/// Doubles count exactly up to here, and let a formula divide and then round.
constexpr double largestSize = 0x1p53;
constexpr std::string_view symbolicStart = "Sym(";

using SizeOperation = double (*)(double, double);

double floorQuotient(double a, double b) {
    return std::floor(a / b);
}

double pythonRemainder(double a, double b) {
    return a - b * floorQuotient(a, b);
}

template <typename Operation>
double applied(double a, double b) {
    return static_cast<double>(Operation()(a, b));
}

SizeOperation binaryOperation(std::string_view name) {
    constexpr SizeOperation larger = [](double a, double b) { return std::max(a, b); };
    constexpr SizeOperation smaller = [](double a, double b) { return std::min(a, b); };
    static const std::map<std::string_view, SizeOperation> operations{
        {"+", applied<std::plus<>>},
        {"-", applied<std::minus<>>},
        {"*", applied<std::multiplies<>>},
        {"/", applied<std::divides<>>},
        {"IntTrueDiv", applied<std::divides<>>},
        {"FloatTrueDiv", applied<std::divides<>>},
        {"//", floorQuotient},
        {"%", pythonRemainder},
        {"Mod", pythonRemainder},
        {"PythonMod", pythonRemainder},
        {"**", [](double a, double b) { return std::pow(a, b); }},
        {"Max", larger},
        {"max", larger},
        {"Min", smaller},
        {"min", smaller},
        {"==", applied<std::equal_to<>>},
        {"!=", applied<std::not_equal_to<>>},
        {"<", applied<std::less<>>},
        {"<=", applied<std::less_equal<>>},
        {">", applied<std::greater<>>},
        {">=", applied<std::greater_equal<>>},
        {"and", applied<std::logical_and<>>},
        {"or", applied<std::logical_or<>>},
    };
    const auto found = operations.find(name);
    return found == operations.end() ? nullptr : found->second;
}

double unaryResult(std::string_view name, double operand) {
    return name == "-"                                                     ? -operand
           : name == "not"                                                 ? double(operand == 0)
           : name == "math.floor" || name == "FloorToInt"                  ? std::floor(operand)
           : name == "math.ceil" || name == "CeilToInt"                    ? std::ceil(operand)
           : name == "math.trunc" || name == "TruncToInt" || name == "int" ? std::trunc(operand)
           : name == "float" || name == "ToFloat"                          ? operand
                                                                           : NAN;
}

/// NaN where it cannot be known.
double valueOfFormula(const PythonExpression& formula, const SymbolSizes& sizes) {
    using enum PythonExpression::Kind;
    if (formula.kind == Name) {
        const auto found = sizes.find(formula.text);
        return found == sizes.end() ? NAN : static_cast<double>(found->second);
    }
    if (formula.kind != Operator && formula.kind != Call) {
        return formula.literal.isNumber() ? formula.literal.asFloat() : NAN;
    }
    const std::string& name = formula.kind == Call ? formula.parts[0].text : formula.text;
    const auto operands = std::span(formula.parts).subspan(formula.kind == Call ? 1 : 0);
    double result = operands.empty() ? NAN : valueOfFormula(operands[0], sizes);
    if (operands.size() < 2) {
        return std::isnan(result) ? result : unaryResult(name, result);
    }
    const SizeOperation operation = binaryOperation(name);
    for (const PythonExpression& operand : operands.subspan(1)) {
        const double next = valueOfFormula(operand, sizes);
        result = operation && !std::isnan(result) && !std::isnan(next) ? operation(result, next) : NAN;
    }
    return result;
}

void gatherSymbols(const PythonExpression& formula, std::vector<std::string>& symbols) {
    if (formula.kind == PythonExpression::Kind::Name && std::ranges::count(symbols, formula.text) == 0) {
        symbols.push_back(formula.text);
    }
    for (const auto& part : std::span(formula.parts).subspan(formula.kind == PythonExpression::Kind::Call ? 1 : 0)) {
        gatherSymbols(part, symbols);
    }
}

std::optional<PythonExpression> parsedFormula(std::string_view formula) {
    try {
        return parsePythonExpression(formula);
    } catch (const SyntaxError&) {
        return std::nullopt;
    }
}

} // namespace

std::optional<std::int64_t> evaluateSize(std::string_view formula, const SymbolSizes& sizes) {
    if (const auto found = sizes.find(std::string(formula)); found != sizes.end()) {
        return found->second;
    }
    const std::optional<PythonExpression> parsed = parsedFormula(formula);
    const double size = parsed ? valueOfFormula(*parsed, sizes) : NAN;
    return std::abs(size) < largestSize && size == std::floor(size) ? std::optional(static_cast<std::int64_t>(size))
                                                                    : std::nullopt;
}

std::vector<std::string> symbolsIn(std::string_view formula) {
    std::vector<std::string> symbols;
    if (const std::optional<PythonExpression> parsed = parsedFormula(formula)) {
        gatherSymbols(*parsed, symbols);
    } else if (!formula.empty()) {
        symbols.emplace_back(formula);
    }
    return symbols;
}

void solveForSymbol(std::string_view formula, std::int64_t size, SymbolSizes& sizes) {
    std::vector<std::string> open = symbolsIn(formula);
    std::erase_if(open, [&](const std::string& symbol) { return sizes.contains(symbol); });
    if (open.size() != 1) {
        return;
    }
    const auto sizeAt = [&](std::int64_t candidate) {
        sizes[open[0]] = candidate;
        return evaluateSize(formula, sizes).value_or(INT64_MAX);
    };
    constexpr std::int64_t largestSymbol = std::int64_t{1} << 40;
    const auto candidates = std::views::iota(std::int64_t{0}, largestSymbol);
    const auto reaching = std::ranges::lower_bound(candidates, size, {}, sizeAt);
    if (reaching == candidates.end() || sizeAt(*reaching) != size) {
        sizes.erase(open[0]);
    }
}

std::string rangeText(const DimensionRange& range) {
    return (range.lowest > 0 ? fmt::format("{} <= ", range.lowest) : "") + range.symbol +
           (range.highest >= 0 ? fmt::format(" <= {}", range.highest) : "");
}

Type symbolicNumber(Type::Kind kind, std::string_view formula) {
    return {.kind = kind, .spelling = fmt::format("{}{})", symbolicStart, formula)};
}

std::string_view formulaOf(const Type& number) {
    const std::string_view spelling = number.spelling;
    return spelling.starts_with(symbolicStart) && spelling.ends_with(')')
               ? spelling.substr(symbolicStart.size(), spelling.size() - symbolicStart.size() - 1)
               : std::string_view();
}

std::vector<std::string> formulasIn(const Type& type) {
    if (!type.shape) {
        return type.kind == Type::Kind::Int ? std::vector{std::string(formulaOf(type))} : std::vector<std::string>();
    }
    const auto formulas = *type.shape | std::views::transform(&Dim::symbol);
    return {formulas.begin(), formulas.end()};
}

} // namespace graphloupe
