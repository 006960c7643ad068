#include "core/dialects/aten/rules/operators.h"

#include "core/base/text.h"
#include "core/dialects/aten/rules/rule_support.h"
#include "core/dialects/aten/schemas/torch_names.h"

#include <unordered_map>

namespace graphloupe::aten {
namespace {

/// TorchScript replaces these aliases with the usual name, and `torch.export` keeps them.
std::string usualName(const std::string& name) {
    static const std::unordered_map<std::string_view, std::string_view> aliases{
        {"absolute", "abs"},
        {"arccos", "acos"},
        {"arccosh", "acosh"},
        {"arcsin", "asin"},
        {"arcsinh", "asinh"},
        {"arctan", "atan"},
        {"arctanh", "atanh"},
        {"concatenate", "cat"},
        {"divide", "div"},
        {"ger", "outer"},
        {"greater", "gt"},
        {"greater_equal", "ge"},
        {"less", "lt"},
        {"less_equal", "le"},
        {"multiply", "mul"},
        {"negative", "neg"},
        {"not_equal", "ne"},
        {"special_expm1", "expm1"},
        {"special_log1p", "log1p"},
        {"special_log_softmax", "log_softmax"},
        {"special_logsumexp", "logsumexp"},
        {"special_round", "round"},
        {"special_softmax", "softmax"},
        {"subtract", "sub"},
        {"swapdims", "transpose"},
    };
    const auto found = aliases.find(name);
    return found == aliases.end() ? name : std::string(found->second);
}

Operator::Sharing sharingOf(std::string_view name) {
    using enum Operator::Sharing;
    static constexpr std::pair<Operator::Sharing, std::string_view> groups[] = {
        {Same, "contiguous detach alias cpu to type_as dropout prim::data prim::unchecked_cast torch.derefine "
               "torch.tensor_static_info_cast positive conj _conj conj_physical resolve_conj resolve_neg lift_fresh "
               "feature_dropout alpha_dropout feature_alpha_dropout prims::device_put"},
        {Reshaped, "view reshape _unsafe_view view_as reshape_as flatten unflatten squeeze unsqueeze ravel atleast_1d "
                   "atleast_2d atleast_3d"},
        {View,
         "slice select narrow transpose swapaxes t mT numpy_T permute expand expand_as broadcast_to split "
         "split_with_sizes unsafe_split chunk unsafe_chunk unbind mH adjoint matrix_H movedim moveaxis diagonal "
         "linalg_diagonal as_strided unfold tensor_split hsplit vsplit dsplit real imag view_as_real view_as_complex"},
    };
    const auto* group = std::ranges::find_if(groups, [&](const auto& entry) { return isAmong(name, entry.second); });
    return group == std::end(groups) ? None : group->first;
}

} // namespace

Operator operatorOf(std::string_view printed) {
    Operator op{torchName(printed).op};
    if (op.name.starts_with("aten::")) {
        op.name.erase(0, 6);
    }
    if (op.name.ends_with('_') && !op.name.ends_with("__")) {
        op.name.pop_back();
        op.target = 0;
    } else if (isAmong(op.name, "__iand__ __ior__ __ixor__")) {
        op.name.erase(2, 1);
        op.target = 0;
    } else if (isAmong(op.name, "append extend _set_item")) {
        op.target = 0;
    } else if (op.name == "torch.overwrite.tensor.contents") {
        op.target = 1;
    }
    op.name = usualName(op.name);
    op.rule = ruleTable().find(op.name);
    op.rule = op.rule ? op.rule : onnxRule(printed);
    op.sharing = sharingOf(op.name);
    return op;
}

} // namespace graphloupe::aten
