#pragma once

#include "core/formats/paste/text_format.h"
#include "core/formats/ssa/printing.h"

/// MLIR text. The torch dialect is understood, and operations of other dialects are plain nodes.
namespace graphloupe {

TextFormat torchMlirFormat();
PrintedModel printTorchMlir(const Model& model);

inline FileFormat torchMlirFileFormat() {
    return printedFormat<printTorchMlir>({"torch-mlir", "torch-MLIR", ".mlir"}, torchMlirFormat());
}

} // namespace graphloupe
