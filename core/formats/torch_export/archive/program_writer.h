#pragma once

#include "core/formats/torch_export/archive/schema.h"
#include "core/formats/torch_export/signature.h"

namespace graphloupe::fx {

/// Whether the model still takes its arguments as `original` does, so that how they nest, their guards and their
/// samples still hold.
bool takesSameInputs(const Model& model, const Model& original);
bool takesSameInputTypes(const Model& model, const Model& original);
bool givesAsManyOutputs(const Model& model, const Model& original);

/// The JSON of a model with closed graphs and complete types. `source` is that of `original`, or null where there is
/// none.
Json writeProgram(const Model& model, const Signature& signature, const Model& original, const Json& source);

} // namespace graphloupe::fx
