#pragma once

#include "core/formats/onnx/printed/printed_text.h"

/// Names, types and tensors as onnx_ir prints them.
namespace graphloupe::onnx_format {

struct IrTensor {
    Tensor tensor;
    /// NumPy prints at most 8 decimals, and PyTorch 4.
    bool mayBeRounded = false;
};

/// `%"x"<FLOAT,[batch,3]>`, perhaps with its constant in braces.
struct IrValue {
    std::string name;
    Type type;
    std::optional<IrTensor> constant;
};

std::string takeIrName(Scanner& in);
IrValue takeIrValue(Scanner& in);

/// Whether something like `Tensor<INT64,[2]>(array([1, 2]), name='a')` is next.
bool atIrTensor(Scanner in);
IrTensor takeIrTensor(Scanner& in);
/// The tensor with the numbers that `text` begins with. Nothing where it does not list them all.
std::optional<Tensor> withElements(const Tensor& tensor, std::string_view text);

} // namespace graphloupe::onnx_format
