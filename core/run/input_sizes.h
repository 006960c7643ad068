#pragma once

#include "core/formats/size_expression.h"
#include "core/run/inputs.h"

/// The sizes that the symbols in the inputs' shapes have in a run, for a model whose InputRules tie them together.
namespace graphloupe {

/// Those that the formulas are made of, each once.
std::vector<std::string> inputSymbols(const Model& model);
/// From the given inputs, else from `setup.dims`, else as when the model was made. Throws where they break its rules.
SymbolSizes symbolSizes(const Model& model, const RunSetup& setup);
/// The same refusal alone. It lets any model without such rules pass.
void requireAllowedSizes(const Model& model, const RunSetup& setup);
/// With the nearest other size for `symbol` that the rules allow, if there is one. No other symbol has that size.
SymbolSizes withOtherSize(const Model& model, SymbolSizes sizes, const std::string& symbol);

/// The file's sample of the input, where that still has its dtype and rank. Otherwise null.
const Tensor* sampleOf(const Model& model, ValueId input);
/// Whether a run with this setup takes that sample, as it is, for an input that is not given.
bool takesSample(const Model& model, ValueId input, const RunSetup& setup);

} // namespace graphloupe
