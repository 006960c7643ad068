#include "core/dialects/onnx/kernels/own/kernels.h"

#include <unordered_map>

namespace graphloupe::own {
namespace {

template <Tensor (*compute)(const Operands&)>
Results single(const Operands& operands) {
    return {compute(operands)};
}

struct Entry {
    Compute compute;
    /// The operator meant something else before.
    std::int64_t firstOpset = 7;
};

} // namespace

Compute find(std::string_view op, std::int64_t opset) {
    static const std::unordered_map<std::string_view, Entry> entries{
        {"ArgMax", {single<argExtreme>}},
        {"ArgMin", {single<argExtreme>}},
        {"AveragePool", {pool}},
        {"BitCast", {single<bitCast>}},
        {"Cast", {single<cast>, 6}},
        {"Clip", {single<clip>, 11}},
        {"Conv", {single<conv>}},
        {"ConvInteger", {single<conv>}},
        {"ConvTranspose", {single<convTranspose>}},
        {"CumProd", {single<cumulative>}},
        {"CumSum", {single<cumulative>}},
        {"DFT", {single<dft>}},
        {"DeformConv", {single<deformConv>}},
        {"DepthToSpace", {single<moveBlocks>}},
        {"DequantizeLinear", {single<dequantizeLinear>}},
        {"GRU", {recurrent}},
        {"Gemm", {single<gemm>}},
        {"GlobalAveragePool", {single<globalPool>}},
        {"GlobalLpPool", {single<globalPool>}},
        {"GlobalMaxPool", {single<globalPool>}},
        {"GridSample", {single<gridSample>}},
        {"Hardmax", {single<hardmax>}},
        {"InstanceNormalization", {single<instanceNormalization>}},
        {"LRN", {single<lrn>}},
        {"LSTM", {recurrent}},
        {"LogSoftmax", {single<logSoftmax>}},
        {"LpPool", {pool}},
        {"Max", {single<maxOrMin>}},
        {"MaxPool", {pool}},
        {"Mean", {single<mean>}},
        {"MeanVarianceNormalization", {single<meanVarianceNormalization>, 9}},
        {"Min", {single<maxOrMin>}},
        {"Mod", {single<mod>}},
        {"NonZero", {single<nonZero>}},
        {"OneHot", {single<oneHot>}},
        {"PRelu", {single<prelu>}},
        {"Pad", {single<pad>}},
        {"Pow", {single<pow>}},
        {"QuantizeLinear", {single<quantizeLinear>}},
        {"RNN", {recurrent}},
        {"Relu", {single<relu>}},
        {"Resize", {single<resize>, 11}},
        {"STFT", {single<stft>}},
        {"ScatterElements", {single<scatterElements>}},
        {"ScatterND", {single<scatterNd>}},
        {"Sign", {single<sign>}},
        {"Slice", {single<slice>, 10}},
        {"SpaceToDepth", {single<moveBlocks>}},
        {"TensorScatter", {single<tensorScatter>}},
        {"TopK", {topK}},
    };
    if (const auto found = entries.find(op); found != entries.end()) {
        return opset >= found->second.firstOpset ? found->second.compute : nullptr;
    }
    if (op.starts_with("Reduce")) {
        return single<reduce>;
    }
    return realFunction(op) ? single<realElementwise> : nullptr;
}

} // namespace graphloupe::own
