#pragma once

#include "core/lower/builder.h"

/// Complex and quantized tensors, which an export computes as plain ones. They cannot be its inputs or outputs.
namespace graphloupe::aten::composites {

lower::Operand complexTensor(const lower::Operand& realPart, const lower::Operand& imaginaryPart);
lower::Operand quantizedTensor(const lower::Operand& stored, const lower::Operand& scale,
                               const lower::Operand& zeroPoint);

// These three also take such weights.
bool isComplexTensor(const lower::Operand& operand);
bool isQuantizedTensor(const lower::Operand& operand);
/// What it was made of. A weight that is quantized by channel has tensors for the last two, which broadcast against it.
lower::Operands partsOf(lower::Builder& builder, const lower::Operand& operand);

} // namespace graphloupe::aten::composites
