#pragma once

#include "core/formats/python_expression.h"
#include "core/ir/type.h"

/// Between SymPy's texts of a symbolic size and the formulas of core/formats/size_expression.h.
namespace graphloupe::fx {

/// `2*s0 + 1` of `Add(Mul(Integer(2), Symbol('s0', integer=True)), Integer(1))`, and of `(2*s0 + 1)`.
PythonExpression formulaOfSympy(PythonExpression sympy);
/// The same as text. What cannot be parsed stays as it is.
std::string formulaOfSympy(std::string_view sympy);
/// What `sympify` reads as that formula.
std::string sympyOfFormula(std::string_view formula);

Dim dimOfFormula(std::string formula);

} // namespace graphloupe::fx
