#include "core/formats/torch_export/text/annotations.h"

#include "core/formats/size_expression.h"
#include "core/formats/torch_export/enumerators.h"
#include "core/formats/torch_export/sympy.h"

#include <fmt/ranges.h>

#include <set>

namespace graphloupe::fx {
namespace {

/// The text does not say what kind of number it is, so the formula's outermost operation has to.
Type::Kind kindOfFormula(const PythonExpression& formula) {
    static const std::set<std::string_view> giveBools{
        "==", "!=", "<", "<=", ">", ">=", "and", "or", "not", "&", "|", "~"};
    if (formula.literal.is(Datum::Kind::Bool) ||
        (formula.kind == PythonExpression::Kind::Operator && giveBools.contains(formula.text))) {
        return Type::Kind::Bool;
    }
    const std::string& function = formula.kind == PythonExpression::Kind::Call ? formula.parts[0].text : formula.text;
    const bool isFloat = formula.literal.is(Datum::Kind::Float) || function.starts_with("zuf") ||
                         function.starts_with("zf") || function.ends_with("Float") || function.ends_with("TrueDiv") ||
                         function.starts_with("Float") || function.starts_with("OpaqueUnaryFn") || function == "/";
    const auto isFloatPart = [](const PythonExpression& part) { return kindOfFormula(part) == Type::Kind::Float; };
    return isFloat ||
                   (formula.kind == PythonExpression::Kind::Operator && std::ranges::any_of(formula.parts, isFloatPart))
               ? Type::Kind::Float
               : Type::Kind::Int;
}

Type parsedAnnotation(std::string_view annotation) {
    Scanner in(annotation);
    const std::string_view head = in.takeWhile(CharSet::word("."));
    if (head == "Sym") {
        const PythonExpression formula = formulaOfSympy(parsePythonExpression(in.rest()));
        return symbolicNumber(kindOfFormula(formula), pythonText(formula));
    }
    const Enumerator* dtype = enumeratorAbbreviated(head);
    if (!dtype || in.peek() != '[') {
        return head == "torch.Tensor" || head == "Tensor" ? Type::of(Type::Kind::Tensor) : Type();
    }
    Shape shape;
    for (PythonExpression& size : parsePythonExpression(in.takeBracketed()).parts) {
        shape.push_back(dimOfFormula(pythonText(formulaOfSympy(std::move(size)))));
    }
    return Type::tensor(dtype->dtype, std::move(shape));
}

std::vector<std::string> sizeTextsOf(const Shape& shape) {
    std::vector<std::string> sizes;
    for (const Dim& dim : shape) {
        sizes.push_back(dim.isFixed() ? std::to_string(dim.size) : dim.symbol);
    }
    return sizes;
}

} // namespace

Type typeOfAnnotation(std::string_view annotation) {
    try {
        return parsedAnnotation(annotation);
    } catch (const SyntaxError&) {
        return {};
    }
}

std::vector<std::string> stridesOfAnnotation(std::string_view annotation) {
    const std::size_t sizesEnd = annotation.find("][");
    // They are written as the sizes are.
    const Type asSizes = sizesEnd == std::string_view::npos
                             ? Type()
                             : typeOfAnnotation(fmt::format("i64{}", annotation.substr(sizesEnd + 1)));
    return sizeTextsOf(asSizes.shape.value_or(Shape()));
}

std::string annotationOf(const Type& type) {
    const Enumerator* dtype = enumeratorOf(type.dtype);
    if (!type.isTensor() || !dtype || !type.shape) {
        return formulaOf(type).empty() ? "" : type.spelling;
    }
    const std::vector<std::string> sizes = sizeTextsOf(*type.shape);
    return std::ranges::count(sizes, "") > 0 ? "" : fmt::format("{}[{}]", dtype->abbreviation, fmt::join(sizes, ", "));
}

} // namespace graphloupe::fx
