#pragma once

#include "core/formats/paste/text_format.h"
#include "core/formats/ssa/printing.h"

/// TorchScript IR as PyTorch prints it, in every generation.
namespace graphloupe {

TextFormat torchScriptTextFormat();
/// In today's syntax.
PrintedModel printTorchScript(const Model& model);

inline FileFormat torchScriptTextFileFormat() {
    return printedFormat<printTorchScript>({"torchscript-text", "TorchScript IR", ".txt"}, torchScriptTextFormat());
}

} // namespace graphloupe
