#pragma once

#include "core/formats/paste/text_format.h"
#include "core/formats/ssa/printing.h"

/// FX graphs as PyTorch prints them: as code, or with a line for each node.
namespace graphloupe::fx {

TextFormat textFormat();
/// As `print(exported_program)` does.
PrintedModel printProgram(const Model& model);

} // namespace graphloupe::fx
