#pragma once

#include "core/ir/model.h"

#include <optional>
#include <string>
#include <string_view>

namespace graphloupe {

/// An operator as libtorch's registry knows it.
struct TorchName {
    std::string op;
    /// TorchScript does not print it; torch-MLIR does.
    std::optional<std::string> overload;
};

/// `torch.aten.add.Tensor` is `aten::add` with the overload `Tensor`, and `prim::TensorToBool` is now `aten::Bool`.
/// Python's operators are those that TorchScript has for them. Any other name stays as it is.
TorchName torchName(std::string_view printed);

/// Without namespace, dialect and overload: `add_` of `aten::add_` and of `torch.aten.add_.Tensor`.
std::string_view bareOperator(std::string_view printed);
/// `Conv` of `onnx::Conv` and of `onnx.Conv`. Nothing for any other operator.
std::optional<std::string_view> embeddedOnnxOperator(std::string_view printed);

/// Whether the model writes `torch.aten.add.Tensor` with all its operands, and not `aten::add`.
bool spellsAsMlir(const Model& model);
constexpr std::string_view mlirDialectName = "torch-MLIR";
/// Whether it comes from `torch.export` or FX, and writes `aten.add.Tensor`.
bool spellsAsFx(const Model& model);
constexpr std::string_view fxDialectName = "torch.export";

enum class TorchSpelling : std::uint8_t { TorchScript, Mlir, Fx };
TorchSpelling spellingOf(const Model& model);
/// Whether it is one of Python's own, which FX uses on sizes: `operator.floordiv`, `torch.sym_max`.
bool isPythonOperator(std::string_view printed);

} // namespace graphloupe
