#include "core/edit/constants.h"
#include "core/ir/elements.h"
#include "core/passes/simplify/rules.h"

#include <cmath>

namespace graphloupe::simplification {
namespace {

using inference::NodeView;
using Numbers = std::vector<double>;

/// In narrower floats, rounding at another place would show in the results.
bool isWideFloat(DType dtype) {
    return dtype == DType::Float32 || dtype == DType::Float64;
}

bool isFiniteAs(DType dtype, double number) {
    return std::isfinite(dtype == DType::Float32 ? static_cast<float>(number) : number);
}

/// A Conv, ConvTranspose or Gemm with a constant weight and bias. Its result has the channels on axis 1.
struct Layer {
    NodeId node;
    Tensor weight;
    std::int64_t groups = 1;
    /// The axis of the weight that counts the channels of a group.
    std::size_t channelAxis = 0;
    Numbers bias;

    std::int64_t channels() const { return groups * weight.sizes[channelAxis]; }
};

/// What follows a layer: each channel is scaled, then shifted.
struct Affine {
    Numbers scale;
    Numbers shift;
};

/// A constant that broadcasts to the layer's result as one number for each channel.
std::optional<Numbers> perChannel(const Model& model, ValueId value, const Layer& layer) {
    const std::optional<Tensor> tensor = steadyTensor(model, value);
    const std::size_t rank = layer.weight.sizes.size();
    if (!tensor || tensor->dtype != layer.weight.dtype || tensor->sizes.size() > rank) {
        return std::nullopt;
    }
    if (tensor->elementCount() == 1) {
        return Numbers(layer.channels(), toDoubles(*tensor)[0]);
    }
    const bool liesOnChannels = tensor->sizes.size() + 1 >= rank && tensor->elementCount() == layer.channels() &&
                                tensor->sizes[tensor->sizes.size() + 1 - rank] == layer.channels();
    return liesOnChannels ? std::optional(toDoubles(*tensor)) : std::nullopt;
}

std::optional<Numbers> channelList(const Model& model, ValueId value, const Layer& layer) {
    const std::optional<Tensor> tensor = steadyTensor(model, value);
    const bool fits = tensor && isFloat(tensor->dtype) && tensor->sizes == Sizes{layer.channels()};
    return fits ? std::optional(toDoubles(*tensor)) : std::nullopt;
}

std::optional<Layer> layerGiving(Editor& editor, ValueId value) {
    const NodeId id = editor.soleProducer(value);
    const std::string op = id ? editor.model[id].op : "";
    if (op != "Conv" && op != "ConvTranspose" && op != "Gemm") {
        return std::nullopt;
    }
    const NodeView view = editor.facts.view(id);
    const std::optional<Tensor> weight = steadyTensor(editor.model, view.node.inputs[1]);
    if (!weight || !isWideFloat(weight->dtype) || weight->sizes.size() < 2 || weight->elementCount() == 0 ||
        std::holds_alternative<SparseData>(weight->storage)) {
        return std::nullopt;
    }
    Layer layer{id, *weight};
    layer.groups = op == "ConvTranspose" ? view.integer("group", 1) : 1;
    layer.channelAxis = op == "ConvTranspose" || (op == "Gemm" && view.integer("transB", 0) == 0) ? 1 : 0;
    if (layer.groups < 1 || weight->sizes[0] % layer.groups != 0) {
        return std::nullopt;
    }
    const std::optional<Numbers> bias =
        view.has(2) ? (op == "Gemm" ? perChannel : channelList)(editor.model, view.node.inputs[2], layer)
                    : Numbers(layer.channels());
    if (!bias) {
        return std::nullopt;
    }
    const Datum* beta = view.node.attribute("beta");
    std::ranges::transform(*bias, std::back_inserter(layer.bias),
                           [&](double number) { return beta ? number * beta->asFloat() : number; });
    return layer;
}

std::optional<Affine> affineOfBatchNorm(const NodeView& view, const Layer& layer) {
    std::vector<Numbers> operands;
    for (std::size_t slot = 1; slot < view.node.inputs.size(); ++slot) {
        if (auto numbers = channelList(view.model, view.node.inputs[slot], layer)) {
            operands.push_back(std::move(*numbers));
        }
    }
    // Further results mean training.
    if (operands.size() != 4 || view.node.outputs.size() != 1 || view.integer("training_mode", 0) != 0 ||
        view.integer("spatial", 1) != 1) {
        return std::nullopt;
    }
    const Datum* epsilon = view.node.attribute("epsilon");
    Affine affine{operands[0], operands[1]};
    const Numbers& mean = operands[2];
    const Numbers& variance = operands[3];
    for (std::size_t channel = 0; channel < mean.size(); ++channel) {
        affine.scale[channel] /= std::sqrt(variance[channel] + (epsilon ? epsilon->asFloat() : double{1e-5F}));
        affine.shift[channel] -= mean[channel] * affine.scale[channel];
    }
    return affine;
}

std::optional<Affine> affineOf(const NodeView& view, std::size_t layerSlot, const Layer& layer) {
    if (view.node.op == "BatchNormalization") {
        return affineOfBatchNorm(view, layer);
    }
    const std::optional<Numbers> numbers = perChannel(view.model, view.node.inputs[1 - layerSlot], layer);
    if (!numbers) {
        return std::nullopt;
    }
    return view.node.op == "Mul" ? Affine{*numbers, Numbers(numbers->size())}
                                 : Affine{Numbers(numbers->size(), 1), *numbers};
}

/// Nothing where an element would not be finite.
std::optional<Tensor> scaledWeight(Editor& editor, const Layer& layer, const Numbers& scale) {
    const Tensor& weight = layer.weight;
    const std::int64_t run = elementCount(std::span(weight.sizes).subspan(layer.channelAxis + 1));
    const std::int64_t groupElements = weight.elementCount() / layer.groups;
    const std::int64_t groupChannels = weight.sizes[layer.channelAxis];
    bool isFinite = true;
    const Tensor scaled = editor.weights.build(weight, [&](std::int64_t first, std::int64_t count) {
        editor.rewriter.progress().throwIfCancelled();
        Numbers numbers(count);
        readDoubles(weight, first, numbers);
        for (std::int64_t position = first; double& number : numbers) {
            number *= scale[position / groupElements * groupChannels + position / run % groupChannels];
            isFinite = isFinite && isFiniteAs(weight.dtype, number);
            ++position;
        }
        return tensorFromDoubles(weight.dtype, {count}, numbers);
    });
    return isFinite ? std::optional(scaled) : std::nullopt;
}

/// Under the old name, unless others read the old data.
ValueId withNewData(Editor& editor, ValueId constant, const Tensor& data) {
    if (!editor.hasOneReader(constant) || !editor.model[constant].constant) {
        return editor.addConstant(constant, "folded", data);
    }
    edits::replaceConstant(editor.model, constant, Datum::ofTensor(data));
    editor.facts.forget(constant);
    return constant;
}

bool foldAffine(Editor& editor, NodeId id, std::size_t layerSlot) {
    std::optional<Layer> layer = layerGiving(editor, editor.model[id].inputs[layerSlot]);
    const std::optional<Affine> affine = layer ? affineOf(editor.facts.view(id), layerSlot, *layer) : std::nullopt;
    if (!affine) {
        return false;
    }
    const DType dtype = layer->weight.dtype;
    Numbers& bias = layer->bias;
    for (std::size_t channel = 0; channel < bias.size(); ++channel) {
        bias[channel] = bias[channel] * affine->scale[channel] + affine->shift[channel];
        if (!isFiniteAs(dtype, bias[channel])) {
            return false;
        }
    }
    Node folded = editor.model[layer->node];
    if (std::ranges::count(affine->scale, 1.0) != std::ssize(bias)) {
        const bool hasRoom =
            editor.hasOneReader(folded.inputs[1]) || editor.growth.take(static_cast<double>(layer->weight.byteCount()));
        const std::optional<Tensor> scaled = hasRoom ? scaledWeight(editor, *layer, affine->scale) : std::nullopt;
        if (!scaled) {
            return false;
        }
        folded.inputs[1] = withNewData(editor, folded.inputs[1], *scaled);
    }
    const Tensor newBias = tensorFromDoubles(dtype, {layer->channels()}, bias);
    folded.inputs.resize(3);
    folded.inputs[2] = folded.inputs[2] ? withNewData(editor, folded.inputs[2], newBias)
                                        : editor.addConstant(folded.inputs[1], "bias", newBias);
    std::erase_if(folded.attributes, [](const Attribute& attribute) { return attribute.name == "beta"; });
    editor.retire(layer->node);
    editor.replace(id, std::move(folded));
    return true;
}

/// Gemm takes only matrices, so it pays for more axes only between two Reshapes that can do the flattening too.
bool liesBetweenReshapes(Editor& editor, ValueId operand, ValueId result) {
    const std::optional<Sizes> sizes = editor.facts.of(result).type.fixedSizes();
    if (!sizes || elementCount(*sizes) == 0 || !editor.soleProducer(operand, "Reshape") ||
        !editor.hasOneReader(result)) {
        return false;
    }
    return editor.model[editor.model[result].uses.back().node].op == "Reshape";
}

bool makeGemm(Editor& editor, NodeId add, std::size_t productSlot) {
    const Node sum = editor.model[add];
    const NodeId product = editor.soleProducer(sum.inputs[productSlot], "MatMul");
    if (!product) {
        return false;
    }
    Node gemm = recast(editor.model[product], "Gemm", editor.model[product].inputs);
    gemm.inputs.push_back(sum.inputs[1 - productSlot]);
    const std::optional<Shape> data = editor.facts.of(gemm.inputs[0]).type.shape;
    const std::optional<Tensor> weight = steadyTensor(editor.model, gemm.inputs[1]);
    if (!data || data->size() < 2 || !weight || !isWideFloat(weight->dtype) || weight->sizes.size() != 2 ||
        weight->elementCount() == 0 || !perChannel(editor.model, gemm.inputs[2], {product, *weight, 1, 1}) ||
        (data->size() > 2 && !liesBetweenReshapes(editor, gemm.inputs[0], sum.outputs[0]))) {
        return false;
    }
    editor.retire(product);
    if (data->size() == 2) {
        editor.replace(add, std::move(gemm));
        return true;
    }
    const ValueId rows = editor.addInts(gemm.inputs[0], "rows", {-1, weight->sizes[0]});
    gemm.inputs[0] = editor.add(editor.nodeBeside(product, "Reshape", {gemm.inputs[0], rows}), gemm.inputs[0]);
    const ValueId flat = editor.add(std::move(gemm), sum.outputs[0]);
    const ValueId shape = editor.addInts(sum.outputs[0], "shape", *editor.facts.of(sum.outputs[0]).type.fixedSizes());
    editor.replace(add, editor.nodeBeside(add, "Reshape", {flat, shape}));
    return true;
}

/// The zeros that a Pad puts around the axes after the first two, as a convolution lists them.
std::optional<Sizes> spatialZeros(Editor& editor, NodeId pad) {
    const NodeView view = editor.facts.view(pad);
    const Datum* oldValue = view.node.attribute("value");
    const std::optional<Tensor> value = view.has(2) ? steadyTensor(editor.model, view.node.inputs[2]) : std::nullopt;
    const bool padsZeros = view.has(2) ? value && value->elementCount() == 1 && toDoubles(*value)[0] == 0
                                       : !oldValue || oldValue->asFloat() == 0;
    std::optional<Sizes> pads = view.numbers(1, "pads", {});
    if (!padsZeros || !(view.text("mode").empty() || view.text("mode") == "constant") || view.has(3) || !pads ||
        pads->size() < 6 || std::ranges::min(*pads) < 0 || std::ranges::max(*pads) > INT32_MAX) {
        return std::nullopt;
    }
    for (const std::ptrdiff_t first : {std::ssize(*pads) / 2, std::ptrdiff_t{0}}) {
        if ((*pads)[first] != 0 || (*pads)[first + 1] != 0) {
            return std::nullopt;
        }
        pads->erase(pads->begin() + first, pads->begin() + first + 2);
    }
    return pads;
}

bool foldPadding(Editor& editor, NodeId id) {
    const NodeId pad = editor.producer(editor.model[id].inputs[0], "Pad");
    std::optional<Sizes> pads = pad ? spatialZeros(editor, pad) : std::nullopt;
    if (!pads) {
        return false;
    }
    const NodeView view = editor.facts.view(id);
    const Sizes own = view.integers("pads", Sizes(pads->size()));
    const std::string_view automatic = view.text("auto_pad");
    if (own.size() != pads->size() || !(automatic.empty() || automatic == "NOTSET" || automatic == "VALID")) {
        return false;
    }
    std::ranges::transform(*pads, own, pads->begin(), std::plus());
    Node padded = view.node;
    if (padded.op == "AveragePool") {
        // Runtimes want less padding than the window is wide.
        const Sizes window = view.integers("kernel_shape", {});
        const bool countsZeros = view.integer("count_include_pad", 0) != 0 || std::ranges::max(own) == 0;
        if (!countsZeros || view.integer("ceil_mode", 0) != 0 || window.empty() ||
            std::ranges::max(*pads) >= std::ranges::min(window)) {
            return false;
        }
        padded.setAttribute("count_include_pad", Datum::ofInt(1));
    }
    padded.inputs[0] = editor.model[pad].inputs[0];
    padded.setAttribute("pads", Datum::ofInts(*pads));
    std::erase_if(padded.attributes, [](const Attribute& attribute) { return attribute.name == "auto_pad"; });
    editor.replace(id, std::move(padded));
    return true;
}

} // namespace

bool foldIntoLayer(Editor& editor, NodeId id) {
    const std::string op = editor.model[id].op;
    if (op == "Add" || op == "Mul") {
        return foldAffine(editor, id, 0) || foldAffine(editor, id, 1) ||
               (op == "Add" && (makeGemm(editor, id, 0) || makeGemm(editor, id, 1)));
    }
    return op == "BatchNormalization" ? foldAffine(editor, id, 0)
                                      : (op == "Conv" || op == "AveragePool") && foldPadding(editor, id);
}

} // namespace graphloupe::simplification
