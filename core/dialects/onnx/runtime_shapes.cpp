#include "core/dialects/onnx/runtime_shapes.h"

#include "core/base/error.h"
#include "core/dialects/onnx/node_inference.h"
#include "core/dialects/onnx/registry.h"
#include "core/dialects/onnx/runtime_rules.h"

#include <deque>

namespace graphloupe::inference {
namespace runtime {

Type typeAt(const NodeView& view, std::size_t slot) {
    return view.has(slot) ? view.inputs[slot]->type : Type();
}

Symbolic sizeAt(const NodeView& view, std::size_t slot, std::int64_t axis) {
    const SymbolicShape shape = view.shape(slot).value_or(SymbolicShape());
    const std::int64_t place = axis < 0 ? axis + std::ssize(shape) : axis;
    return place >= 0 && place < std::ssize(shape) ? shape[place] : Symbolic();
}

Type tensorType(const NodeView& view, DType dtype, const std::optional<SymbolicShape>& shape) {
    Type type = Type::tensor(dtype);
    if (shape) {
        std::ranges::transform(*shape, std::back_inserter(type.shape.emplace()),
                               [&](const Symbolic& size) { return view.symbols.toDim(size); });
    }
    return type;
}

namespace {

using OptionalShape = std::optional<Shape>;

OptionalShape shapeAt(const NodeView& view, std::size_t slot) {
    return typeAt(view, slot).shape;
}

/// What ONNX's operator of this name gives, with the node's attributes, on operands of these shapes.
Types likeStandard(const NodeView& view, const std::string& op, const std::vector<OptionalShape>& operands,
                   DType dtype) {
    constexpr std::int64_t opset = 17;
    const Node node{.op = op, .attributes = view.node.attributes, .outputs = view.node.outputs};
    NodeView standard{view.model, node, opset, {}, view.symbols};
    std::deque<Facts> facts;
    for (const OptionalShape& shape : operands) {
        standard.inputs.push_back(&facts.emplace_back(Facts{Type::tensor(DType::Float32, shape)}));
    }
    Types types;
    for (const Facts& result : inferOperator(standard, registeredSchema(op, "", opset), {})) {
        types.push_back(Type::tensor(dtype, result.type.shape));
    }
    return types;
}

Type withLastSize(const NodeView& view, DType dtype, const Symbolic& size) {
    std::optional<SymbolicShape> shape = view.shape(0);
    if (shape) {
        shape->at(shape->size() - 1) = size;
    }
    return tensorType(view, dtype, shape);
}

Types likeInput(const NodeView& view) {
    return {typeAt(view, 0)};
}

Types skipNormalization(const NodeView& view) {
    const Type statistics = withLastSize(view, DType::Float32, 1);
    return {typeAt(view, 0), statistics, statistics, typeAt(view, 0)};
}

Types embedding(const NodeView& view) {
    const DType dtype = view.node.op.starts_with('Q') ? DType::Float32 : typeAt(view, 2).dtype;
    const Type states =
        tensorType(view, dtype, SymbolicShape{sizeAt(view, 0, 0), sizeAt(view, 0, 1), sizeAt(view, 2, 1)});
    return {states, tensorType(view, DType::Int32, SymbolicShape{sizeAt(view, 0, 0)}), states};
}

/// The weight is a blob, so attributes tell its shape.
Types packedMatMul(const NodeView& view) {
    const bool isTransposed = view.integer("transB", 1) != 0;
    const std::int64_t inner = view.integer(isTransposed ? "K" : "N", -1);
    const std::int64_t outer = view.integer(isTransposed ? "N" : "K", -1);
    if (const auto given = sizeAt(view, 0, -1).number(); given && inner >= 0 && *given != inner) {
        fail("its input has {} columns, but its weight is for {}", *given, inner);
    }
    return {withLastSize(view, typeAt(view, 0).dtype, outer >= 0 ? Symbolic(outer) : Symbolic())};
}

Types quantisedGather(const NodeView& view) {
    std::optional<SymbolicShape> shape = view.shape(0);
    const std::optional<SymbolicShape> indices = view.shape(1);
    const std::int64_t rank = shape ? std::ssize(*shape) : 0;
    const std::int64_t axis = view.integer("gather_axis", 0);
    const std::int64_t bits = view.integer("bits", 4);
    if (!shape || !indices || axis < -rank || axis >= rank || bits < 1 || bits > 8) {
        return {Type::tensor(typeAt(view, 2).dtype)};
    }
    // A byte holds several elements along the last axis.
    shape->back() = shape->back() * (typeAt(view, 0).dtype == DType::UInt8 ? 8 / bits : 1);
    const auto place = shape->erase(shape->begin() + (axis < 0 ? axis + rank : axis));
    shape->insert(place, indices->begin(), indices->end());
    return {tensorType(view, typeAt(view, 2).dtype, shape)};
}

Types transposingMatMul(const NodeView& view) {
    const auto operand = [&](std::size_t slot, const char* swapsRows, const char* swapsBatch) {
        OptionalShape shape = shapeAt(view, slot);
        if (shape && shape->size() > 2 && view.integer(swapsBatch, 0) != 0) {
            std::rotate(shape->begin(), shape->begin() + 1, shape->end() - 1);
        }
        if (shape && shape->size() > 1 && view.integer(swapsRows, 0) != 0) {
            std::swap(shape->back(), (*shape)[shape->size() - 2]);
        }
        return shape;
    };
    return likeStandard(view, "MatMul", {operand(0, "transA", "transBatchA"), operand(1, "transB", "transBatchB")},
                        typeAt(view, view.node.op == "MatMulIntegerToFloat" ? 2 : 0).dtype);
}

Types fusedOperator(const NodeView& view) {
    return likeStandard(view, view.node.op.substr(std::strlen("Fused")), {shapeAt(view, 0), shapeAt(view, 1)},
                        typeAt(view, 0).dtype);
}

Types quantisedGemm(const NodeView& view) {
    return likeStandard(view, "Gemm", {shapeAt(view, 0), shapeAt(view, 3)},
                        view.has(8) ? typeAt(view, 8).dtype : DType::Float32);
}

Types quantisedPair(const NodeView& view) {
    return likeStandard(view, "Add", {shapeAt(view, 0), shapeAt(view, 3)}, typeAt(view, 0).dtype);
}

Types quantisedChoice(const NodeView& view) {
    return likeStandard(view, "Sum", {shapeAt(view, 0), shapeAt(view, 1), shapeAt(view, 4)}, typeAt(view, 1).dtype);
}

/// Each part comes with its scale and zero point, after those of the result.
Types quantisedConcat(const NodeView& view) {
    std::vector<OptionalShape> parts;
    for (std::size_t slot = 2; slot < view.inputs.size(); slot += 3) {
        parts.push_back(shapeAt(view, slot));
    }
    return likeStandard(view, "Concat", parts, typeAt(view, 1).dtype);
}

/// Convolutions and pools, whose data may have its channels last.
Types quantisedWindows(const NodeView& view) {
    const std::string& op = view.node.op;
    const bool isChannelsLast = op == "NhwcMaxPool" || view.integer("channels_last", 0) != 0;
    std::vector<OptionalShape> operands{shapeAt(view, 0)};
    if (OptionalShape& data = operands[0]; isChannelsLast && data && data->size() > 2) {
        std::rotate(data->begin() + 1, data->end() - 1, data->end());
    }
    if (op == "QLinearConv") {
        operands.push_back(shapeAt(view, 3));
    }
    Types types = likeStandard(view, op == "NhwcMaxPool" ? "MaxPool" : op.substr(std::strlen("QLinear")), operands,
                               typeAt(view, op == "QLinearConv" ? 7 : 0).dtype);
    if (OptionalShape& result = types.at(0).shape; isChannelsLast && result && result->size() > 2) {
        std::rotate(result->begin() + 1, result->begin() + 2, result->end());
    }
    return types;
}

Types quantisedLstm(const NodeView& view) {
    return likeStandard(view, "LSTM", {shapeAt(view, 0), std::nullopt, std::nullopt}, DType::Float32);
}

/// The dtype is that of the scale.
Types likeInputScaled(const NodeView& view) {
    return {Type::tensor(typeAt(view, 1).dtype, shapeAt(view, 0))};
}

Types quantise(const NodeView& view) {
    return {Type::tensor(view.has(2) ? typeAt(view, 2).dtype : DType::UInt8, shapeAt(view, 0))};
}

Types skipGroupNormalization(const NodeView& view) {
    return {typeAt(view, 0), typeAt(view, 0)};
}

Types gatedHalves(const NodeView& view) {
    return {withLastSize(view, typeAt(view, 0).dtype, floorDivide(sizeAt(view, 0, -1), 2))};
}

using Rule = Types (*)(const NodeView&);

std::unordered_map<std::string_view, Rule> allRules() {
    std::unordered_map<std::string_view, Rule> rules;
    const auto add = [&](Rule rule, std::initializer_list<const char*> operators) {
        for (const char* op : operators) {
            rules[op] = rule;
        }
    };
    add(likeInput, {"BiasAdd", "BiasDropout", "BiasGelu", "BiasSoftmax", "FastGelu", "Gelu", "GroupNorm", "Inverse",
                    "LayerNormalization", "MoE", "QLinearLeakyRelu", "QLinearSigmoid", "QLinearSoftmax", "QMoE",
                    "QuickGelu", "RotaryEmbedding", "Trilu"});
    add(likeInputScaled, {"DequantizeLinear", "SimplifiedLayerNormalization"});
    add(attention, {"Attention", "QAttention"});
    add(multiHeadAttention, {"MultiHeadAttention"});
    add(groupQueryAttention, {"GroupQueryAttention"});
    add(skipNormalization, {"SkipLayerNormalization", "SkipSimplifiedLayerNormalization"});
    add(skipGroupNormalization, {"SkipGroupNorm"});
    add(embedding, {"EmbedLayerNormalization", "QEmbedLayerNormalization"});
    add(gatedHalves, {"BiasSplitGelu"});
    add(packedMatMul, {"MatMulBnb4", "MatMulNBits"});
    add(transposingMatMul,
        {"DynamicQuantizeMatMul", "FusedMatMul", "GemmFastGelu", "MatMulIntegerToFloat", "TransposeMatMul"});
    add(fusedOperator, {"FusedConv", "FusedGemm"});
    add(quantise, {"QuantizeLinear"});
    add(quantisedGather, {"GatherBlockQuantized"});
    add(quantisedGemm, {"QGemm"});
    add(quantisedPair, {"QLinearAdd", "QLinearMul"});
    add(quantisedChoice, {"QLinearWhere"});
    add(quantisedConcat, {"QLinearConcat"});
    add(quantisedWindows, {"NhwcMaxPool", "QLinearAveragePool", "QLinearConv", "QLinearGlobalAveragePool"});
    add(quantisedLstm, {"DynamicQuantizeLSTM"});
    return rules;
}

} // namespace
} // namespace runtime

bool isRuntimeOperatorInDefaultDomain(std::string_view op) {
    return op == "SimplifiedLayerNormalization" || op == "LayerNormalization";
}

std::vector<Type> runtimeOperatorTypes(const NodeView& view) {
    static const auto rules = runtime::allRules();
    const Node& node = view.node;
    const bool isRuntimes = canonicalDomain(node.domain).empty() ? isRuntimeOperatorInDefaultDomain(node.op)
                                                                 : node.domain == "com.microsoft";
    const auto rule = isRuntimes ? rules.find(node.op) : rules.end();
    try {
        return rule == rules.end() ? std::vector<Type>() : rule->second(view);
    } catch (const std::out_of_range&) {
        // A scalar where the operator wants axes, which a run will tell.
        return {};
    }
}

} // namespace graphloupe::inference
