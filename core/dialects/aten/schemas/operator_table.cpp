#include "core/dialects/aten/schemas/operator_table.h"

namespace graphloupe {

std::span<const TorchOperatorEntry> torchOperatorTable() {
    static constexpr TorchOperatorEntry table[] = {
#include "torch_operators.inc"
    };
    return table;
}

} // namespace graphloupe
