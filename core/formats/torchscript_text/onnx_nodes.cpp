#include "core/formats/torchscript_text/syntax.h"

namespace graphloupe::torchscript {
namespace {

constexpr std::int64_t usualOpset = 17;

/// An attribute that ONNX dropped, or turned into an input, after `lastOpset`.
struct Retired {
    std::string_view opPrefix;
    std::string_view attribute;
    std::int64_t lastOpset;
};

constexpr Retired retired[] = {
    {"Reshape", "shape", 4},   {"", "broadcast", 6},      {"", "is_test", 6},     {"BatchNorm", "spatial", 8},
    {"Upsample", "scales", 8}, {"Upsample", "mode", 9},   {"Slice", "starts", 9}, {"TopK", "k", 9},
    {"Pad", "pads", 10},       {"Clip", "min", 10},       {"Clip", "max", 10},    {"Dropout", "ratio", 11},
    {"Squeeze", "axes", 12},   {"Unsqueeze", "axes", 12}, {"Split", "split", 12}, {"ReduceSum", "axes", 12},
    {"Reduce", "axes", 17},
};

std::int64_t lastOpsetOf(std::string_view op, const Node& node) {
    if (op == "Resize" && node.inputs.size() == 2) {
        return 10;
    }
    for (const auto& [prefix, attribute, lastOpset] : retired) {
        if (op.starts_with(prefix) && node.attribute(attribute) && (op != "ReduceSumSquare" || lastOpset == 17)) {
            return lastOpset;
        }
    }
    return INT64_MAX;
}

std::int64_t firstOpsetOf(std::string_view op, const Node& node) {
    if (op == "Gelu" || op == "AffineGrid") {
        return 20;
    }
    const bool hasAxesInput = op.starts_with("Reduce") && op != "ReduceSum" && node.inputs.size() == 2;
    return hasAxesInput || op.starts_with("Bitwise") || op == "Mish" || op == "Col2Im" || node.attribute("num_outputs")
               ? 18
               : usualOpset;
}

} // namespace

std::int64_t guessOnnxOpset(const Model& model) {
    std::int64_t first = 0;
    std::int64_t last = INT64_MAX;
    for (NodeId id{0}; id.index < model.nodeLimit(); ++id.index) {
        if (const Node& node = model[id]; node.op.starts_with("onnx::")) {
            const std::string_view op = std::string_view(node.op).substr(6);
            first = std::max(first, firstOpsetOf(op, node));
            last = std::min(last, lastOpsetOf(op, node));
        }
    }
    return std::min(first, last);
}

bool isOnnxFloatAttribute(std::string_view name) {
    static constexpr std::string_view names[] = {"alpha",        "beta",  "gamma",         "epsilon",
                                                 "momentum",     "ratio", "min",           "max",
                                                 "bias",         "scale", "scales",        "value",
                                                 "lambd",        "clip",  "mean",          "low",
                                                 "high",         "seed",  "cubic_coeff_a", "extrapolation_value",
                                                 "spatial_scale"};
    return std::ranges::find(names, name) != std::end(names);
}

} // namespace graphloupe::torchscript
