#include "core/dialects/common/vocabulary.h"

#include <algorithm>
#include <cctype>

namespace graphloupe {
namespace {

struct KindRule {
    OperatorKind kind;
    std::vector<std::string_view> plainNames;
    /// For the endless variants, also of operators that no schema describes: a whole word of the name.
    std::vector<std::string_view> words;
};

const std::vector<KindRule>& kindRules() {
    // clang-format off
    static const std::vector<KindRule> rules{
        {OperatorKind::Constant, {"constant", "constantofshape", "literal", "getattr", "zeros", "ones", "full", "empty",
            "zeroslike", "oneslike", "fulllike", "emptylike", "newzeros", "newones", "newfull", "arange", "range",
            "eye", "eyelike", "fill", "tensor"}, {"random"}},
        {OperatorKind::Control, {"if", "loop", "scan", "switch", "switchlayer", "partial", "callmethod", "callfunction",
            "call", "raiseexception", "assert", "while", "for", "fork", "wait", "depend", "updatestate", "assign",
            "setattr", "sequencemap", "differentiablegraph", "cond", "whileloop", "mapimpl", "invokesubgraph",
            "callmodule"}, {"fusiongroup", "exprgroup", "wrap"}},
        {OperatorKind::Quantization, {}, {"quant", "dequant", "quantize", "dequantize", "quantized", "requantize"}},
        {OperatorKind::Pooling, {"mean", "sum", "prod", "amax", "amin", "argmax", "argmin", "topk", "var", "std",
            "varmean", "cumsum", "resize", "interpolate", "gridsample", "roialign", "nonmaxsuppression", "sort", "norm",
            "linalgvectornorm", "all", "any"}, {"pool", "unpool", "pooling", "avgpool", "maxpool", "reduce", "upsample",
            "resize"}},
        {OperatorKind::Normalization, {"lrn", "dropout", "featuredropout"}, {"norm", "normalization", "normalize",
            "batchnorm", "layernorm", "renorm"}},
        {OperatorKind::Movement, {"shape", "shapeastensor", "size", "dim", "numel", "len", "reshape", "view", "flatten",
            "unflatten", "squeeze", "unsqueeze", "expanddims", "transpose", "permute", "t", "concat", "cat", "stack",
            "pack", "unstack", "split", "chunk", "unbind", "splitwithsizes", "slice", "stridedslice", "select",
            "narrow", "index", "indexselect", "indexput", "expand", "expandas", "broadcastto", "tile", "repeat", "pad",
            "constantpadnd", "cast", "castlike", "to", "typeas", "int", "float", "bool", "item", "numtotensor",
            "scalarimplicit", "identity", "contiguous", "clone", "copy", "detach", "load", "roll", "flip", "trilu",
            "triu", "tril", "depthtospace", "spacetodepth", "pixelshuffle", "append", "dtype", "device"}, {"gather",
            "scatter", "tuple", "list", "sequence", "getitem", "cast", "convert", "broadcast"}},
        {OperatorKind::Layer, {"gemm", "mm", "bmm", "addmm", "baddbmm", "linear", "bilinear", "dense", "fullconnection",
            "einsum", "dot", "fusedgemm"}, {"conv", "convolution", "deconv", "matmul", "attention", "lstm", "gru",
            "rnn", "embedding", "classifier"}},
        {OperatorKind::Activation, {"tanh", "hardtanh", "softplus", "softsign", "mish", "silu", "clip", "clamp",
            "clampmin", "clampmax", "erf", "glu", "shrink", "hardmax", "threshold"}, {"relu", "elu", "gelu", "selu",
            "celu", "prelu", "rrelu", "sigmoid", "hardsigmoid", "softmax", "swish", "hardswish"}},
        {OperatorKind::Arithmetic, {"add", "addn", "biasadd", "tensoradd", "sub", "rsub", "mul", "div", "realdiv",
            "truedivide", "floordiv", "floordivide", "mod", "fmod", "remainder", "pow", "square", "sqrt", "rsqrt",
            "exp", "expm1", "log", "log1p", "log2", "neg", "abs", "sign", "reciprocal", "floor", "ceil", "round", "sin",
            "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "asinh", "acosh", "atanh", "min", "max", "minimum",
            "maximum", "where", "maskedfill", "equal", "notequal", "less", "lessorequal", "lessequal", "greater",
            "greaterorequal", "greaterequal", "eq", "ne", "lt", "le", "gt", "ge", "not", "and", "or", "xor", "is",
            "isnot", "isnan", "isinf", "addcmul", "addcdiv"}, {"bit", "bitwise", "logical", "scalar"}},
    };
    // clang-format on
    return rules;
}

/// `QLinearMatMul` gives q, linear, mat and mul, and each pair of neighbours as one.
std::vector<std::string> wordsOf(std::string_view name) {
    const auto isLower = [&](std::size_t at) {
        return at < name.size() && std::islower(static_cast<unsigned char>(name[at]));
    };
    std::vector<std::string> words(1);
    for (std::size_t at = 0; at < name.size(); ++at) {
        const auto letter = static_cast<unsigned char>(name[at]);
        if (!std::isalpha(letter) || (std::isupper(letter) && (isLower(at - 1) || isLower(at + 1)))) {
            words.emplace_back();
        }
        if (std::isalpha(letter)) {
            words.back() += static_cast<char>(std::tolower(letter));
        }
    }
    for (std::size_t next = 1, count = words.size(); next < count; ++next) {
        words.push_back(words[next - 1] + words[next]);
    }
    return words;
}

} // namespace

OperatorKind kindByName(std::string_view bareName) {
    const std::string name = plainName(bareName);
    for (const KindRule& rule : kindRules()) {
        if (std::ranges::count(rule.plainNames, name) > 0) {
            return rule.kind;
        }
    }
    const std::vector<std::string> words = wordsOf(bareName);
    for (const KindRule& rule : kindRules()) {
        if (std::ranges::find_first_of(words, rule.words) != words.end()) {
            return rule.kind;
        }
    }
    return OperatorKind::Other;
}

} // namespace graphloupe
