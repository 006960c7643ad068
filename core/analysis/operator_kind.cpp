#include "core/analysis/operator_kind.h"

#include "core/analysis/torch_names.h"
#include "core/formats/mindspore/conventions.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <unordered_map>

namespace graphloupe {
namespace {

struct KindRule {
    OperatorKind kind;
    std::string_view names;
    /// Any name that holds one of these.
    std::array<std::string_view, 8> fragments;
};

constexpr std::array<KindRule, 9> rules{{
    {OperatorKind::Constant,
     "constant constantofshape literal getattr zeros ones full empty zeroslike oneslike fulllike emptylike newzeros "
     "newones newfull arange range eye eyelike fill tensor",
     {"random"}},
    {OperatorKind::Control,
     "if loop scan switch switchlayer partial callmethod callfunction call raiseexception assert while for fork wait "
     "depend updatestate assign setattr sequencemap differentiablegraph",
     {"fusiongroup", "tensorexprgroup"}},
    {OperatorKind::Quantization, "", {"quant"}},
    {OperatorKind::Pooling,
     "mean sum prod amax amin argmax argmin topk var std varmean cumsum resize interpolate gridsample roialign "
     "nonmaxsuppression sort norm linalgvectornorm all any",
     {"pool", "reduce", "upsample", "resize"}},
    {OperatorKind::Normalization, "lrn dropout featuredropout", {"norm"}},
    {OperatorKind::Movement,
     "shape shapeastensor size dim numel len reshape view flatten unflatten squeeze unsqueeze expanddims transpose "
     "permute t "
     "concat cat stack pack unstack split chunk unbind splitwithsizes slice stridedslice select narrow index "
     "indexselect indexput expand expandas broadcastto tile repeat pad constantpadnd cast castlike to typeas int float "
     "bool item numtotensor scalarimplicit identity contiguous clone copy detach load roll flip trilu triu tril "
     "depthtospace spacetodepth pixelshuffle append dtype device",
     {"gather", "scatter", "tuple", "list", "sequence", "getitem", "cast", "convert"}},
    {OperatorKind::Layer,
     "gemm mm bmm addmm baddbmm linear bilinear dense fullconnection einsum dot fusedgemm",
     {"conv", "matmul", "attention", "lstm", "gru", "rnn", "embedding", "classifier"}},
    {OperatorKind::Activation,
     "tanh hardtanh softplus softsign mish silu clip clamp clampmin clampmax erf glu shrink hardmax threshold",
     {"elu", "sigmoid", "softmax", "swish"}},
    {OperatorKind::Arithmetic,
     "add addn biasadd tensoradd sub rsub mul div realdiv truedivide floordiv floordivide mod fmod remainder pow "
     "square sqrt rsqrt exp expm1 log log1p log2 neg abs sign reciprocal floor ceil round sin cos tan asin acos atan "
     "sinh cosh asinh acosh atanh min max minimum maximum where maskedfill equal notequal less lessorequal lessequal "
     "greater greaterorequal greaterequal eq ne lt le gt ge not and or xor is isnot isnan isinf addcmul addcdiv",
     {"bit", "logical", "scalar"}},
}};

OperatorKind kindByName(std::string_view op) {
    const std::string name = plainOperator(op);
    for (const KindRule& rule : rules) {
        if (isAmong(name, rule.names)) {
            return rule.kind;
        }
    }
    for (const KindRule& rule : rules) {
        if (std::ranges::any_of(rule.fragments, [&](std::string_view fragment) {
                return !fragment.empty() && name.find(fragment) != std::string::npos;
            })) {
            return rule.kind;
        }
    }
    return OperatorKind::Other;
}

} // namespace

bool isAmong(std::string_view word, std::string_view words) {
    for (std::size_t at = words.find(word); !word.empty() && at != std::string_view::npos;
         at = words.find(word, at + 1)) {
        const std::size_t end = at + word.size();
        if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' ')) {
            return true;
        }
    }
    return false;
}

std::string plainOperator(std::string_view op) {
    std::string name;
    for (const char c : bareOperator(mindspore::primitiveName(op))) {
        if (c != '_') {
            name += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
        }
    }
    return name;
}

OperatorKind operatorKind(const Node& node) {
    if (node.callee) {
        return OperatorKind::Control;
    }
    thread_local std::unordered_map<std::string, OperatorKind> known;
    const auto found = known.find(node.op);
    return found != known.end() ? found->second : known.emplace(node.op, kindByName(node.op)).first->second;
}

} // namespace graphloupe
