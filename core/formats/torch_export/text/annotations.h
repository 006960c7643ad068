#pragma once

#include "core/ir/type.h"

#include <string>

/// Types as FX prints them: `f32[s0, 3]`, with strides and a device after it or without, and `Sym(s0 + 1)`.
namespace graphloupe::fx {

/// Unknown for anything else, such as a type of Python's.
Type typeOfAnnotation(std::string_view annotation);
/// As formulas. None where it has none.
std::vector<std::string> stridesOfAnnotation(std::string_view annotation);
/// Empty for a type that FX does not print.
std::string annotationOf(const Type& type);

} // namespace graphloupe::fx
