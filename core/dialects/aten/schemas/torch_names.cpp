#include "core/dialects/aten/schemas/torch_names.h"

#include "core/ir/dialect.h"

#include <algorithm>
#include <array>
#include <utility>

namespace graphloupe {
namespace {

using Renaming = std::pair<std::string_view, std::string_view>;

constexpr Renaming formerNames[] = {
    {"FC", "aten::linear"},
    {"prim::AutodiffGradSumToSize", "aten::_grad_sum_to_size"},
    {"prim::Bool", "aten::Bool"},
    {"prim::BoolToTensor", "prim::NumToTensor"},
    {"prim::Float", "aten::Float"},
    {"prim::FloatToInt", "aten::Int"},
    {"prim::ImplicitTensorToNum", "aten::item"},
    {"prim::Int", "aten::Int"},
    {"prim::IntToFloat", "aten::Float"},
    {"prim::StringToFloat", "aten::Float"},
    {"prim::SumToSize", "aten::_grad_sum_to_size"},
    {"prim::TensorToBool", "aten::Bool"},
    {"prim::TensorToNum", "aten::item"},
    {"prim::shape", "aten::size"},
    {"prim::str", "aten::str"},
};

std::string_view withoutPrefix(std::string_view text, std::string_view prefix) {
    return text.substr(text.starts_with(prefix) ? prefix.size() : 0);
}

} // namespace

TorchName torchName(std::string_view printed) {
    if (const auto* former = std::ranges::find(formerNames, printed, &Renaming::first);
        former != std::end(formerNames)) {
        return {std::string(former->second)};
    }
    const std::string_view dotted = withoutPrefix(withoutPrefix(printed, "torch."), "valsem.");
    const std::string_view space = dotted.substr(0, dotted.find('.'));
    constexpr std::array<std::string_view, 4> spaces{"aten", "prim", "prims", "quantized"};
    if (space == dotted || std::ranges::find(spaces, space) == spaces.end()) {
        return {std::string(printed)};
    }
    const std::string_view rest = dotted.substr(space.size() + 1);
    const std::string_view name = rest.substr(0, rest.find('.'));
    return {std::string(space).append("::").append(name), std::string(withoutPrefix(rest.substr(name.size()), "."))};
}

std::string_view bareOperator(std::string_view printed) {
    if (const std::size_t colons = printed.rfind("::"); colons != std::string_view::npos) {
        printed.remove_prefix(colons + 2);
    }
    for (const std::string_view dialect :
         {"torch.", "valsem.", "aten.", "prim.", "prims.", "onnx.", "vtensor.", "tensor.", "runtime.", "func.",
          "arith.", "scf.", "linalg.", "tosa.", "stablehlo."}) {
        printed = withoutPrefix(printed, dialect);
    }
    return printed.substr(0, printed.find('.'));
}

std::optional<std::string_view> embeddedOnnxOperator(std::string_view printed) {
    const std::string_view op = withoutPrefix(withoutPrefix(printed, "onnx::"), "onnx.");
    return op == printed ? std::nullopt : std::optional(op);
}

bool spellsAsMlir(const Model& model) {
    return conventionsOf(model).name == mlirDialectName;
}

} // namespace graphloupe
