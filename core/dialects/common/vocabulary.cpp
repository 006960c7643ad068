#include "core/dialects/common/vocabulary.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <unordered_map>

namespace graphloupe {
namespace {

using Names = std::vector<std::string_view>;

// Of plain names without a trailing "2d".
constexpr auto synonyms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"convolution", "conv"},
    {"batchnormalization", "batchnorm"},
    {"layernormalization", "layernorm"},
    {"nativelayernorm", "layernorm"},
    {"instancenormalization", "instancenorm"},
    {"gemm", "matmul"},
    {"linear", "matmul"},
    {"addmm", "matmul"},
    {"mm", "matmul"},
    {"bmm", "matmul"},
    {"batchmatmul", "matmul"},
    {"biasadd", "add"},
    {"adaptiveavgpool", "avgpool"},
    {"globalaveragepool", "avgpool"},
    {"averagepool", "avgpool"},
    {"hardtanh", "clip"},
    {"clamp", "clip"},
    {"relu6", "clip"},
    {"view", "reshape"},
    {"flatten", "reshape"},
    {"permute", "transpose"},
    {"cat", "concat"},
    {"embedding", "gather"},
    {"mean", "reducemean"},
    {"sum", "reducesum"},
    {"to", "cast"},
    {"realdiv", "div"},
    {"truediv", "div"},
    {"rsub", "sub"},
    {"fusedconv", "conv"},
    {"convinteger", "conv"},
    {"fusedgemm", "matmul"},
    {"qgemm", "matmul"},
    {"fusedmatmul", "matmul"},
    {"matmulinteger", "matmul"},
    {"matmulintegertofloat", "matmul"},
    {"dynamicquantizematmul", "matmul"},
    {"matmulnbits", "matmul"},
    {"baddbmm", "matmul"},
    {"scaleddotproductattention", "attention"},
    {"nativebatchnorm", "batchnorm"},
    {"nativebatchnormlegitnotraining", "batchnorm"},
    {"groupnormalization", "groupnorm"},
    {"nativegroupnorm", "groupnorm"},
    {"rmsnormalization", "rmsnorm"},
    {"maxpool2dwithindices", "maxpool"},
    {"upsamplenearest", "resize"},
    {"upsamplelinear", "resize"},
    {"upsamplebilinear", "resize"},
    {"upsamplebicubic", "resize"},
    {"unsafeview", "reshape"},
    {"unflatten", "reshape"},
    {"t", "transpose"},
    {"chunk", "split"},
    {"splitwithsizes", "split"},
    {"constantpadnd", "pad"},
    {"select", "gather"},
    {"indexselect", "gather"},
    {"maskedfill", "where"},
    {"swish", "silu"},
    {"cond", "if"},
});

std::string commonNameOf(std::string name) {
    if (name.ends_with("1d") || name.ends_with("2d") || name.ends_with("3d")) {
        name.resize(name.size() - 2);
    }
    if (constexpr std::string_view quantized = "qlinear"; name.starts_with(quantized)) {
        name.erase(0, quantized.size());
    }
    const auto synonym = std::ranges::find(synonyms, name, [](const auto& pair) { return pair.first; });
    return synonym == synonyms.end() ? name : std::string(synonym->second);
}

bool isOneOf(const std::string& name, const Names& names) {
    return std::ranges::count(names, name) > 0;
}

/// The first enumerator for a name that is not listed.
template <typename Trait>
Trait listedFor(const std::string& name, const std::vector<std::pair<Trait, Names>>& table) {
    const auto row = std::ranges::find_if(table, [&](const auto& entry) { return isOneOf(name, entry.second); });
    return row == table.end() ? Trait{} : row->first;
}

// clang-format off
OperatorRole roleOf(const std::string& name) {
    using enum OperatorRole;
    return listedFor<OperatorRole>(name, {
        {Container, {"listconstruct", "tupleconstruct", "maketuple", "makelist"}},
        {Identity, {"identity"}},
        {GetField, {"getattr"}},
        {LoadWeight, {"load"}},
        {OrderState, {"updatestate"}},
        {ShapeOf, {"shape", "shapeastensor", "size", "symsize", "dim", "numel", "tensorshape", "dynamicshape"}},
        {Fill, {"constantofshape"}},
        {Arithmetic, {"range", "gather", "slice", "concat", "squeeze", "unsqueeze", "reshape", "transpose", "cast",
            "add", "sub", "mul", "div", "floordiv", "floordivide", "mod", "remainder", "neg", "min", "max", "floor",
            "ceil", "sqrt", "equal", "where", "reduceprod", "int", "numtotensor", "scalarimplicit", "getitem",
            "tuplegetitem", "listunpack", "select", "item", "eq", "ne", "lt", "le", "gt", "ge", "bool", "not", "or",
            "and"}},
    });
}

ProductForm productOf(const std::string& name) {
    using enum ProductForm;
    return listedFor<ProductForm>(name, {
        {Convolution, {"conv", "conv1d", "conv2d", "conv3d", "convinteger", "fusedconv"}},
        {GeneralConvolution, {"convolution"}},
        {QuantizedConvolution, {"qlinearconv"}},
        {TransposedConvolution, {"convtranspose", "convtranspose1d", "convtranspose2d", "convtranspose3d",
            "convtransposewithdynamicpads", "conv2dtranspose"}},
        {Matrix, {"gemm", "fusedgemm", "matmul", "fusedmatmul", "matmulinteger", "matmulnbits", "qlinearmatmul", "qgemm", "matmulintegertofloat",
            "dynamicquantizematmul",
            "batchmatmul", "mm", "bmm", "dot"}},
        {Linear, {"linear", "dense"}},
        {BiasedMatrix, {"addmm", "baddbmm"}},
        {Attention, {"scaleddotproductattention", "attention"}},
        
        {Einsum, {"einsum"}},
    });
}

Lookup lookupOf(const std::string& name) {
    using enum Lookup;
    return listedFor<Lookup>(name, {
        {AlongAxis, {"gather", "gatherelements", "gatherblockquantized", "gatherv2", "gatherd", "sparsegatherv2",
            "embedding", "embeddingbag", "embeddinglookup", "embeddingbyte", "embedding4bit"}},
        {ByCoordinates, {"gathernd"}},
        {TwoEmbeddings, {"embedlayernormalization"}},
    });
}
// clang-format on

} // namespace

std::string plainName(std::string_view bareName) {
    std::string name;
    for (const char letter : bareName) {
        if (letter != '_') {
            name += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
        }
    }
    return name;
}

OperatorTraits traitsByName(std::string_view bareName) {
    const std::string name = plainName(bareName);
    return {.commonName = commonNameOf(name),
            .kind = kindByName(bareName),
            .role = roleOf(name),
            .product = productOf(name),
            .lookup = lookupOf(name),
            .isCommutative = isOneOf(name, {"add", "tensoradd", "addn", "mul", "sum", "mean", "max", "min", "maximum",
                                            "minimum", "and", "or", "xor", "equal", "eq", "ne", "notequal"}),
            .keepsElements = isOneOf(name, {"cast", "concat", "expand", "expanddims", "flatten", "gather", "identity",
                                            "reshape", "slice", "split", "squeeze", "tile", "transpose", "unsqueeze",
                                            "contiguous", "select", "to", "view"}),
            .keepsShape = isOneOf(name, {"cast", "castlike", "to", "tocopy", "typeas", "quantizelinear",
                                         "dequantizelinear", "dynamicquantizelinear", "identity", "load", "alias",
                                         "clone", "contiguous", "detach", "dropout"})};
}

const OperatorTraits& DialectOfCommonNames::traitsOf(const Node& node) const {
    // Without a lock, since the layout asks several times for every node.
    thread_local std::map<const Dialect*, std::unordered_map<std::string, std::map<std::string, OperatorTraits>>> known;
    // A graph uses few operators, and these spare the three searches for most nodes.
    struct Recent {
        const Dialect* dialect = nullptr;
        std::string op;
        std::string domain;
        const OperatorTraits* traits = nullptr;
    };
    thread_local std::array<Recent, 64> recents;
    const std::size_t slot = node.op.empty() ? 0 : node.op.size() * 11 + static_cast<unsigned char>(node.op.back());
    Recent& recent = recents[slot % recents.size()];
    if (recent.dialect != this || recent.op != node.op || recent.domain != node.domain) {
        const auto [entry, isNew] = known[this][node.op].try_emplace(node.domain);
        if (isNew) {
            entry->second = describe(node);
        }
        recent = {this, node.op, node.domain, &entry->second};
    }
    return *recent.traits;
}

const Datum* valueAttribute(const Node& node) {
    for (const Attribute& attribute : node.attributes) {
        if (attribute.name.starts_with("value") || attribute.name == "sparse_value") {
            return attribute.reference.empty() ? &attribute.value : nullptr;
        }
    }
    return nullptr;
}

} // namespace graphloupe
