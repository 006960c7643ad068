#include "core/dialects/onnx/number_forms.h"

#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

namespace graphloupe {
namespace {

using NumberLayout = NumberForm::Layout;

constexpr std::string_view blockedDomain = "com.microsoft.nchwc";

/// Where an operator has its codes. A zero point always follows its scale.
struct QuantizedSlots {
    /// Operands that are followed by their scale.
    std::vector<std::size_t> scaled;
    /// Operands whose scale lies elsewhere.
    std::vector<std::size_t> unscaled;
    std::optional<std::size_t> scaleOfResult;
};

std::optional<QuantizedSlots> quantizedSlots(const Node& node) {
    static const QuantizedSlots unary{{0}, {}, 3};
    static const QuantizedSlots binary{{0, 3}, {}, 6};
    static const std::map<std::string_view, QuantizedSlots> table{
        {"QuantizeLinear", {{}, {}, 1}},
        {"DequantizeLinear", {{0}}},
        {"DynamicQuantizeLinear", {}},
        {"QLinearConv", binary},
        {"QLinearMatMul", binary},
        {"QLinearAdd", binary},
        {"QLinearMul", binary},
        {"QLinearSigmoid", unary},
        {"QLinearLeakyRelu", unary},
        {"QLinearSoftmax", unary},
        {"QLinearAveragePool", unary},
        {"QLinearGlobalAveragePool", unary},
        {"QLinearReduceMean", unary},
        {"QLinearWhere", {{1, 4}, {}, 7}},
        {"QGemm", {{0, 3}, {}, 7}},
        {"ConvInteger", {{}, {0, 1}}},
        {"MatMulInteger", {{}, {0, 1}}},
        {"MatMulIntegerToFloat", {{}, {0, 1}}},
        {"QAttention", {{}, {0, 1}}},
        {"QEmbedLayerNormalization", {{}, {2, 3, 4, 5, 6}}},
        {"DynamicQuantizeMatMul", {{}, {1}}},
        {"DynamicQuantizeLSTM", {{}, {1, 2}}},
        {"MatMulNBits", {{}, {1}}},
        {"MatMulBnb4", {{}, {1}}},
        {"GatherBlockQuantized", {{}, {0}}},
    };
    if (node.op == "QLinearConcat") {
        QuantizedSlots slots{.scaleOfResult = 0};
        for (std::size_t slot = 2; slot < node.inputs.size(); slot += 3) {
            slots.scaled.push_back(slot);
        }
        return slots;
    }
    const auto found = table.find(node.op);
    return found == table.end() || node.callee ? std::nullopt : std::optional(found->second);
}

std::int64_t settingOf(const Node& node, std::string_view name, std::int64_t usual) {
    const Datum* setting = node.attribute(name);
    return setting && setting->is(Datum::Kind::Int) ? setting->asInt() : usual;
}

ValueId valueInSlot(const std::vector<ValueId>& values, std::size_t slot) {
    return slot < values.size() ? values[slot] : ValueId();
}

std::optional<Coding> codingAt(const Node& node, std::size_t slotOfScale) {
    const Coding coding{valueInSlot(node.inputs, slotOfScale), valueInSlot(node.inputs, slotOfScale + 1),
                        settingOf(node, "axis", 1), settingOf(node, "block_size", 0)};
    return coding.scale ? std::optional(coding) : std::nullopt;
}

bool isIntegerProduct(const Node& node) {
    return node.op == "MatMulInteger" || node.op == "ConvInteger";
}

const Node* nodeMaking(const Model& model, ValueId value) {
    return value && model[value].producer ? &model[model[value].producer] : nullptr;
}

const Node* onlyReaderOf(const Model& model, ValueId value, std::string_view op) {
    const NodeId reader = value && model[value].uses.size() == 1 ? model[value].uses[0].node : NodeId();
    return reader && model[reader].op == op && !model[reader].outputs.empty() ? &model[reader] : nullptr;
}

/// The sums of an integer product are cast to floats, and then multiplied by their scale.
ValueId scaleOfSums(const Model& model, ValueId sums) {
    const Node* cast = onlyReaderOf(model, sums, "Cast");
    const Node* product = cast ? onlyReaderOf(model, cast->outputs[0], "Mul") : nullptr;
    return product ? valueInSlot(product->inputs, product->inputs[0] == cast->outputs[0] ? 1 : 0) : ValueId();
}

bool isCastOfSums(const Model& model, ValueId value) {
    const Node* cast = nodeMaking(model, value);
    const Node* product = cast && cast->op == "Cast" ? nodeMaking(model, valueInSlot(cast->inputs, 0)) : nullptr;
    return product && isIntegerProduct(*product) && scaleOfSums(model, cast->inputs[0]);
}

/// It works on codes as on the numbers that they stand for.
bool passesCodesOn(const Model& model, const Node& node) {
    static constexpr auto others = std::to_array<std::string_view>(
        {"MaxPool", "NhwcMaxPool", "Resize", "Pad", "Relu", "Clip", "DepthToSpace", "SpaceToDepth"});
    return node.op != "Cast" && (traitsOf(model, node).keepsElements || std::ranges::count(others, node.op) > 0);
}

bool hasOneScale(const Model& model, const Coding& coding) {
    const Datum* scale = constantOf(model, coding.scale);
    return !scale || !scale->isTensor() || scale->tensor().elementCount() == 1;
}

bool isChannelsLast(const Node& node) {
    return node.domain != blockedDomain && (node.op == "NhwcMaxPool" || settingOf(node, "channels_last", 0) != 0);
}

bool keepsLayout(const Model& model, const Node& node) {
    const OperatorKind kind = operatorKind(model, node);
    return kind == OperatorKind::Activation || kind == OperatorKind::Arithmetic || node.op.ends_with("Concat") ||
           node.op == "Resize" || (quantizedSlots(node) && !node.op.ends_with("Conv") && !node.op.ends_with("MatMul"));
}

/// The size of ONNX Runtime's blocks is not in the file: it is that of the machine's vectors.
std::int64_t channelBlockHere() {
    return __builtin_cpu_supports("avx512f") ? 16 : 8;
}

class FormFinder {
public:
    explicit FormFinder(const Model& model) : model_(model), forms_(model.valueLimit()) {}

    std::vector<NumberForm> find() && {
        for (const GraphId graph : model_.graphs()) {
            for (const NodeId id : executionOrder(model_, graph).sorted) {
                const Node& node = model_[id];
                if (!node.callee && !node.inputs.empty() && valueInSlot(node.outputs, 0)) {
                    forms_[node.outputs[0].index].source = recodedFrom(model_, node.outputs[0]);
                    findLayout(node);
                    findCoding(node);
                }
            }
        }
        return std::move(forms_);
    }

private:
    NumberForm formOf(ValueId value) const { return value ? forms_[value.index] : NumberForm(); }

    void findCoding(const Node& node) {
        NumberForm& form = forms_[node.outputs[0].index];
        const std::optional<QuantizedSlots> slots = quantizedSlots(node);
        const std::optional<Coding> ofOperand = formOf(node.inputs[0]).coding;
        if (node.op == "DynamicQuantizeLinear") {
            form.coding = {valueInSlot(node.outputs, 1), valueInSlot(node.outputs, 2)};
        } else if (isIntegerProduct(node)) {
            form.coding = {.scale = scaleOfSums(model_, node.outputs[0]),
                           .axis = node.op == "ConvInteger" ? 1 : -1,
                           .isSum = true};
        } else if (slots && slots->scaleOfResult) {
            form.coding = codingAt(node, *slots->scaleOfResult);
        } else if (isCastOfSums(model_, node.outputs[0])) {
            form.coding = ofOperand;
        } else if (ofOperand && passesCodesOn(model_, node)) {
            passCodingOn(node, *ofOperand);
        }
        if (form.coding && !form.coding->scale) {
            form = {.layout = NumberLayout::Unknown};
        }
        // Codes that come from outside, or from an operator unknown here, mean what their reader takes them for.
        for (const std::size_t slot : slots ? slots->scaled : std::vector<std::size_t>()) {
            if (const ValueId codes = valueInSlot(node.inputs, slot); codes && !forms_[codes.index].coding) {
                forms_[codes.index].coding = codingAt(node, slot + 1);
            }
        }
    }

    void passCodingOn(const Node& node, const Coding& coding) {
        for (const ValueId result : node.op == "Split" ? node.outputs : std::vector{node.outputs[0]}) {
            if (result && !coding.isSum && hasOneScale(model_, coding)) {
                forms_[result.index].coding = coding;
            } else if (result) {
                forms_[result.index].layout = NumberLayout::Unknown;
            }
        }
    }

    void findLayout(const Node& node) {
        NumberForm& form = forms_[node.outputs[0].index];
        const NumberLayout ofFirst = formOf(node.inputs[0]).layout;
        if (node.domain == blockedDomain) {
            form.layout = node.op == "ReorderOutput" ? NumberLayout::Plain : NumberLayout::Blocked;
        } else if (isChannelsLast(node)) {
            form.layout = NumberLayout::ChannelsLast;
            markBackToTranspose(node.inputs[0]);
        } else if (node.op == "Transpose" && ofFirst == NumberLayout::ChannelsLast) {
            form.source = movesChannelsFirst(node) ? node.inputs[0] : ValueId();
        } else if (keepsLayout(model_, node)) {
            for (const ValueId operand : node.inputs) {
                if (const NumberLayout layout = formOf(operand).layout; layout != NumberLayout::Unknown) {
                    form.layout = std::max(form.layout, layout);
                }
            }
        } else if (ofFirst == NumberLayout::Blocked) {
            form.layout = NumberLayout::Unknown;
        }
        form.channelBlock = form.layout == NumberLayout::Blocked ? channelBlockHere() : 0;
    }

    static std::vector<std::int64_t> axesOf(const Node& transpose) {
        const Datum* axes = transpose.attribute("perm");
        return axes && axes->hasItems() ? axes->asInts() : std::vector<std::int64_t>();
    }

    static bool movesChannelsFirst(const Node& transpose) { return axesOf(transpose) == Sizes{0, 3, 1, 2}; }

    void markBackToTranspose(ValueId operand) {
        std::vector<ValueId> chain{operand};
        while (const ValueId source = formOf(chain.back()).source) {
            if (formOf(chain.back()).layout != NumberLayout::Plain) {
                return;
            }
            chain.push_back(source);
        }
        const Node* first = nodeMaking(model_, chain.back());
        if (first && first->op == "Transpose" && axesOf(*first) == Sizes{0, 2, 3, 1}) {
            forms_[chain.back().index].source = first->inputs.at(0);
            for (const ValueId value : chain) {
                forms_[value.index].layout = NumberLayout::ChannelsLast;
            }
        }
    }

    const Model& model_;
    std::vector<NumberForm> forms_;
};

class OnnxNumberRules : public NumberRules {
public:
    std::vector<NumberForm> formsOf(const Model& model) const override { return FormFinder(model).find(); }

    bool isQuantized(const Node& node) const override { return quantizedSlots(node).has_value(); }

    OperandRounding roundingOf(const Node& node, std::size_t slot, DType dtype) const override {
        const std::optional<QuantizedSlots> slots = quantizedSlots(node);
        if (!slots) {
            return {};
        }
        if (std::ranges::count(slots->scaled, slot) + std::ranges::count(slots->unscaled, slot) > 0) {
            const bool packs = node.op == "MatMulNBits" || node.op == "MatMulBnb4" || node.op == "GatherBlockQuantized";
            const std::int64_t bits = packs && dtype == DType::UInt8 ? settingOf(node, "bits", 4) : 0;
            return {bits == 4 ? DType::UInt4 : bits == 2 ? DType::UInt2 : dtype};
        }
        const bool quantizes = node.op == "DynamicQuantizeMatMul" || node.op == "DynamicQuantizeLSTM" ||
                               (node.op == "MatMulNBits" && settingOf(node, "accuracy_level", 0) == 4);
        return {.isQuantizedInside = quantizes && slot == 0};
    }

    ValueId recodedBy(const Model& model, const Node& node) const override {
        if (node.op == "Mul") {
            const auto sums = std::ranges::find_if(node.inputs, [&](ValueId id) { return isCastOfSums(model, id); });
            return sums == node.inputs.end() ? ValueId() : *sums;
        }
        const bool recodes = node.op == "QuantizeLinear" || node.op == "DequantizeLinear" ||
                             node.op == "DynamicQuantizeLinear" ||
                             (node.op == "Cast" && isFloat(static_cast<DType>(settingOf(node, "to", 0)))) ||
                             (node.domain == blockedDomain && node.op.starts_with("Reorder") &&
                              settingOf(node, "channels_last", 0) == 0);
        return recodes ? node.inputs[0] : ValueId();
    }
};

} // namespace

const NumberRules& onnxNumberRules() {
    static const OnnxNumberRules rules;
    return rules;
}

} // namespace graphloupe
