#include "core/dialects/aten/schemas/torch_names.h"

#include "core/ir/dialect.h"

#include <algorithm>
#include <array>
#include <unordered_map>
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

std::string_view torchScriptOperatorFor(std::string_view python) {
    static const std::unordered_map<std::string_view, std::string_view> operators{
        {"operator.add", "aten::add"},
        {"operator.sub", "aten::sub"},
        {"operator.mul", "aten::mul"},
        {"operator.truediv", "aten::div"},
        {"operator.floordiv", "aten::floordiv"},
        {"operator.mod", "aten::remainder"},
        {"operator.pow", "aten::pow"},
        {"operator.matmul", "aten::matmul"},
        {"operator.neg", "aten::neg"},
        {"operator.eq", "aten::eq"},
        {"operator.ne", "aten::ne"},
        {"operator.lt", "aten::lt"},
        {"operator.le", "aten::le"},
        {"operator.gt", "aten::gt"},
        {"operator.ge", "aten::ge"},
        {"operator.and_", "aten::__and__"},
        {"operator.or_", "aten::__or__"},
        {"operator.xor", "aten::__xor__"},
        {"operator.not_", "aten::__not__"},
        {"operator.lshift", "aten::__lshift__"},
        {"operator.rshift", "aten::__rshift__"},
        {"operator.getitem", "aten::__getitem__"},
        {"operator.iadd", "aten::add_"},
        {"operator.isub", "aten::sub_"},
        {"operator.imul", "aten::mul_"},
        {"operator.itruediv", "aten::div_"},
        {"math.ceil", "aten::ceil"},
        {"math.floor", "aten::floor"},
        {"math.trunc", "aten::Int"},
        {"torch.sym_int", "aten::Int"},
        {"torch.sym_float", "aten::Float"},
        {"torch.sym_not", "aten::__not__"},
        {"torch.sym_max", "prim::max"},
        {"torch.sym_min", "prim::min"},
        {"torch.sym_sqrt", "aten::sqrt"},
        {"torch._sym_sqrt", "aten::sqrt"},
    };
    const auto found = operators.find(python);
    return found == operators.end() ? std::string_view() : found->second;
}

std::string_view withoutPrefix(std::string_view text, std::string_view prefix) {
    return text.substr(text.starts_with(prefix) ? prefix.size() : 0);
}

} // namespace

TorchName torchName(std::string_view printed) {
    if (const auto* former = std::ranges::find(formerNames, printed, &Renaming::first);
        former != std::end(formerNames)) {
        return {std::string(former->second)};
    }
    if (const std::string_view op = torchScriptOperatorFor(printed); !op.empty()) {
        return {std::string(op)};
    }
    const std::string_view dotted = withoutPrefix(withoutPrefix(printed, "torch."), "valsem.");
    const std::string_view space = dotted.substr(0, dotted.find('.'));
    constexpr auto spaces = std::to_array<std::string_view>(
        {"aten", "prim", "prims", "quantized", "quantized_decomposed", "higher_order", "torchvision"});
    if (space == dotted || std::ranges::find(spaces, space) == spaces.end()) {
        return {std::string(printed)};
    }
    const std::string_view rest = dotted.substr(space.size() + 1);
    const std::string_view name = rest.substr(0, rest.find('.'));
    const std::string_view overload = withoutPrefix(rest.substr(name.size()), ".");
    TorchName result{std::string(space).append("::").append(name)};
    // FX calls the nameless overload `default`, and leaves the choice to the run where it names none.
    if (!overload.empty() || dotted != printed) {
        result.overload = overload == "default" ? "" : overload;
    }
    return result;
}

std::string_view bareOperator(std::string_view printed) {
    if (const std::string_view op = torchScriptOperatorFor(printed); !op.empty()) {
        printed = op;
    }
    if (const std::size_t colons = printed.rfind("::"); colons != std::string_view::npos) {
        printed.remove_prefix(colons + 2);
    }
    for (const std::string_view dialect :
         {"torch.", "valsem.", "aten.", "prim.", "prims.", "onnx.", "vtensor.", "tensor.", "runtime.", "func.",
          "arith.", "scf.", "linalg.", "tosa.", "stablehlo.", "higher_order."}) {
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

bool spellsAsFx(const Model& model) {
    return conventionsOf(model).name == fxDialectName;
}

TorchSpelling spellingOf(const Model& model) {
    return spellsAsMlir(model) ? TorchSpelling::Mlir
           : spellsAsFx(model) ? TorchSpelling::Fx
                               : TorchSpelling::TorchScript;
}

bool isPythonOperator(std::string_view printed) {
    return !torchScriptOperatorFor(printed).empty();
}

} // namespace graphloupe
