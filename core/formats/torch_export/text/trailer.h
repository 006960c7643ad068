#pragma once

#include "core/formats/paste/scanner.h"
#include "core/formats/torch_export/signature.h"

namespace graphloupe::fx {

/// What `print(exported_program)` says after the code.
struct Trailer {
    std::vector<InputSpec> inputs;
    /// By the name of an output, what it is the new value of.
    std::vector<std::pair<std::string, std::string>> outputs;
    /// Whether `outputs` has one for each, in order.
    bool listsAllOutputs = true;
    std::vector<DimensionRange> ranges;
};

/// Whether the text begins with `Graph signature:`, which PyTorch 2.1 spelt with a capital S.
bool atTrailer(std::string_view text);
/// Throws a SyntaxError.
Trailer parseTrailer(Scanner in);
/// As the signature prints it: `PARAMETER`.
std::string_view printedKind(InputKind kind);

} // namespace graphloupe::fx
