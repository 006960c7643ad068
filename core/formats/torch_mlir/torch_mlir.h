#pragma once

#include "core/formats/paste/text_format.h"
#include "core/formats/ssa/printing.h"

/// MLIR text. The torch dialect is understood, and operations of other dialects are plain nodes.
namespace graphloupe {

TextFormat torchMlirFormat();
PrintedModel printTorchMlir(const Model& model);
/// The operation that gives this constant; that for None where there is no other.
std::string_view mlirConstantOperator(const Datum& datum);

inline FileFormat torchMlirFileFormat() {
    return printedFormat<printTorchMlir>({"torch-mlir", "torch-MLIR", ".mlir"}, torchMlirFormat());
}

} // namespace graphloupe
