#pragma once

#include <span>

namespace graphloupe {

struct TorchOperatorEntry {
    const char* op;
    /// A JSON object with a member for each overload, as core/dialects/aten/list_operators/main.cpp writes it.
    const char* overloads;
    /// Some overload has libtorch's tag `nondeterministic_seeded`.
    bool isSeeded;
};

/// Sorted by name. It is written during the build, and needs no libtorch.
std::span<const TorchOperatorEntry> torchOperatorTable();

} // namespace graphloupe
