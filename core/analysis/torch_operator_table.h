#pragma once

#include <span>

namespace graphloupe {

struct TorchOperatorEntry {
    const char* op;
    /// A JSON object with a member for each overload, as core/run/torch/list_operators.cpp writes it.
    const char* overloads;
};

/// Sorted by name. It is written during the build, and needs no libtorch.
std::span<const TorchOperatorEntry> torchOperatorTable();

} // namespace graphloupe
