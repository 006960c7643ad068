#include "core/ir/elements.h"
#include "core/ir/lookup.h"
#include "core/passes/simplify/rules.h"

#include <cmath>
#include <numbers>
#include <utility>

namespace graphloupe::simplification {
namespace {

constexpr std::int64_t firstOpsetWithLayerNorm = 17;
constexpr std::int64_t firstOpsetWithGelu = 20;

/// As close as a constant that was rounded to float32 a few times.
bool isAbout(double number, double wanted) {
    return std::abs(number - wanted) <= 3e-7 * wanted;
}

/// A number times some values.
struct Product {
    double coefficient = 1;
    std::vector<ValueId> factors;

    bool is(double wanted, ValueId base, std::size_t power) const {
        return isAbout(coefficient, wanted) && factors == std::vector(power, base);
    }
};

void addFactors(Editor& editor, NodeId id, int depth, Product& product);

void addFactor(Editor& editor, ValueId value, int depth, Product& product) {
    const NodeId node = depth > 0 ? editor.soleProducer(value) : NodeId();
    const std::string op = node ? editor.model[node].op : "";
    if (op == "Mul" || op == "Div" || op == "Pow") {
        addFactors(editor, node, depth - 1, product);
    } else {
        product.factors.push_back(value);
    }
}

/// Of a Mul, a Div or a Pow.
void addFactors(Editor& editor, NodeId id, int depth, Product& product) {
    const Node& node = editor.model[id];
    const std::optional<double> left = editor.scalar(node.inputs[0], node.inputs[1]);
    const std::optional<double> right = editor.scalar(node.inputs[1], node.inputs[0]);
    if (node.op == "Pow" && (right == 2 || right == 3)) {
        product.factors.insert(product.factors.end(), static_cast<std::size_t>(*right), node.inputs[0]);
    } else if (node.op != "Pow" && right) {
        product.coefficient *= node.op == "Mul" ? *right : 1 / *right;
        addFactor(editor, node.inputs[0], depth, product);
    } else if (node.op == "Mul" && left) {
        product.coefficient *= *left;
        addFactor(editor, node.inputs[1], depth, product);
    } else if (node.op == "Mul") {
        addFactor(editor, node.inputs[0], depth, product);
        addFactor(editor, node.inputs[1], depth, product);
    } else {
        product.factors.push_back(node.outputs[0]);
    }
}

constexpr int deepestProduct = 3;

Product productIn(Editor& editor, ValueId value) {
    Product product;
    addFactor(editor, value, deepestProduct, product);
    return product;
}

/// A value plus a number.
std::optional<std::pair<ValueId, double>> sumIn(Editor& editor, ValueId value) {
    const NodeId add = editor.soleProducer(value, "Add");
    for (std::size_t slot = 0; add && slot < 2; ++slot) {
        const std::vector<ValueId>& terms = editor.model[add].inputs;
        if (const std::optional<double> number = editor.scalar(terms[1 - slot], terms[slot])) {
            return std::pair(terms[slot], *number);
        }
    }
    return std::nullopt;
}

/// Gelu's `approximate`, where `gate` is 1 + erf(x / √2), or its form with tanh.
std::optional<std::string> geluForm(Editor& editor, ValueId x, ValueId gate) {
    const auto sum = sumIn(editor, gate);
    const NodeId curve = sum && sum->second == 1 ? editor.soleProducer(sum->first) : NodeId();
    const std::string op = curve ? editor.model[curve].op : "";
    if (op != "Erf" && op != "Tanh") {
        return std::nullopt;
    }
    const Product argument = productIn(editor, editor.model[curve].inputs[0]);
    if (op == "Erf") {
        return argument.is(1 / std::numbers::sqrt2, x, 1) ? std::optional("none") : std::nullopt;
    }
    const ValueId cubic = argument.factors[0];
    const NodeId add =
        argument.is(std::sqrt(2 / std::numbers::pi), cubic, 1) ? editor.soleProducer(cubic, "Add") : NodeId();
    for (std::size_t slot = 0; add && slot < 2; ++slot) {
        const std::vector<ValueId>& terms = editor.model[add].inputs;
        if (terms[slot] == x && productIn(editor, terms[1 - slot]).is(0.044715, x, 3)) {
            return "tanh";
        }
    }
    return std::nullopt;
}

bool fuseGelu(Editor& editor, NodeId id) {
    Product product;
    addFactors(editor, id, deepestProduct, product);
    for (std::size_t slot = 0; product.coefficient == 0.5 && product.factors.size() == 2 && slot < 2; ++slot) {
        const ValueId x = product.factors[slot];
        if (const auto form = geluForm(editor, x, product.factors[1 - slot])) {
            Node gelu = editor.nodeBeside(id, "Gelu", {x});
            gelu.setAttribute("approximate", Datum::ofString(*form));
            editor.replace(id, std::move(gelu));
            return true;
        }
    }
    return false;
}

/// How many axes a ReduceMean averages, where those are the last ones and it keeps them. Otherwise 0.
std::size_t lastAxesAveraged(Editor& editor, NodeId mean, std::size_t rank) {
    const inference::NodeView view = editor.facts.view(mean);
    std::optional<Sizes> axes = view.axes(1, rank, 0);
    if (!axes || view.integer("keepdims", 1) == 0) {
        return 0;
    }
    std::ranges::sort(*axes, std::greater());
    for (std::size_t i = 0; i < axes->size(); ++i) {
        if (std::cmp_not_equal((*axes)[i], rank - 1 - i)) {
            return 0;
        }
    }
    return axes->size();
}

/// (x - mean) / sqrt(variance + epsilon), with a scale of ones that `absorbScaleOrBias` may then replace.
bool fuseLayerNorm(Editor& editor, NodeId id) {
    const Model& model = editor.model;
    const ValueId centred = model[id].inputs[0];
    const NodeId difference = editor.producer(centred, "Sub");
    const NodeId root = editor.soleProducer(model[id].inputs[1], "Sqrt");
    const auto sum = difference && root ? sumIn(editor, model[root].inputs[0]) : std::nullopt;
    const NodeId variance = sum ? editor.soleProducer(sum->first, "ReduceMean") : NodeId();
    if (!variance) {
        return false;
    }
    const Product square = productIn(editor, model[variance].inputs[0]);
    const ValueId x = model[difference].inputs[0];
    const NodeId mean = editor.producer(model[difference].inputs[1], "ReduceMean");
    const std::optional<Shape> shape = editor.facts.of(x).type.shape;
    if (square.coefficient != 1 || !square.is(1, centred, 2) || !mean || model[mean].inputs[0] != x || !shape ||
        !(sum->second > 0)) {
        return false;
    }
    const std::size_t count = lastAxesAveraged(editor, mean, shape->size());
    Sizes sizes;
    std::ranges::transform(std::span(*shape).last(count), std::back_inserter(sizes), &Dim::size);
    constexpr std::int64_t largestScale = 1 << 16;
    if (count == 0 || count != lastAxesAveraged(editor, variance, shape->size()) || std::ranges::min(sizes) < 1 ||
        elementCount(sizes) > largestScale) {
        return false;
    }
    const ValueId ones =
        editor.addConstant(model[id].outputs[0], "scale", filledTensor(DType::Float32, sizes, 1).loaded());
    Node norm = editor.nodeBeside(id, "LayerNormalization", {x, ones});
    norm.setAttribute("axis", Datum::ofInt(-std::ssize(sizes)));
    norm.setAttribute("epsilon", Datum::ofFloat(sum->second));
    editor.replace(id, std::move(norm));
    return true;
}

bool absorbScaleOrBias(Editor& editor, NodeId id, std::size_t normSlot) {
    const Model& model = editor.model;
    const NodeId inner = editor.soleProducer(model[id].inputs[normSlot], "LayerNormalization");
    if (!inner) {
        return false;
    }
    Node norm = model[inner];
    norm.inputs.resize(3);
    const ValueId operand = model[id].inputs[1 - normSlot];
    const std::optional<Tensor> scale = steadyTensor(model, norm.inputs[1]);
    const bool isBias = model[id].op == "Add";
    if (norm.inputs[2] || !editor.facts.haveSameShape(operand, norm.inputs[1]) ||
        !(isBias || (scale && std::ranges::count(toDoubles(*scale), 1.0) == scale->elementCount()))) {
        return false;
    }
    norm.inputs.resize(isBias ? 3 : 2);
    norm.inputs.back() = operand;
    editor.retire(inner);
    editor.replace(id, std::move(norm));
    return true;
}

} // namespace

bool fuseSpeltOut(Editor& editor, NodeId id) {
    const std::string op = editor.model[id].op;
    // The fused operators compute in float32, whatever their dtype is.
    if ((op != "Mul" && op != "Div" && op != "Add") ||
        editor.facts.dtype(editor.model[id].outputs[0]) != DType::Float32) {
        return false;
    }
    const std::int64_t opset = opsetVersion(editor.model, editor.graph, "");
    return (op != "Add" && opset >= firstOpsetWithGelu && fuseGelu(editor, id)) ||
           (op == "Div" ? opset >= firstOpsetWithLayerNorm && fuseLayerNorm(editor, id)
                        : absorbScaleOrBias(editor, id, 0) || absorbScaleOrBias(editor, id, 1));
}

} // namespace graphloupe::simplification
