// Operators that compute, cast or quantise elements.

#include "core/base/error.h"
#include "core/formats/onnx/tensor_codec.h"
#include "core/ir/elements.h"
#include "core/passes/opset/steps.h"

#include <ranges>

namespace graphloupe::passes::opset {
namespace {

void clipBoundsToInputs(Site& site) {
    for (const auto& [name, slot] : {std::pair("min", 1), std::pair("max", 2)}) {
        if (site.has(name)) {
            site.setInput(slot, site.scalar(site.dtype(site.input(0)), site.take(name).asFloat()));
        }
    }
}

void clipByExtremes(Site& site) {
    ValueId result = site.input(0);
    result = site.input(1) ? site.add("Max", {result, site.input(1)}) : result;
    result = site.input(2) ? site.add("Min", {result, site.input(2)}) : result;
    site.replaceBy({result});
}

void clipBoundsToAttributes(Site& site) {
    // The attributes, and their defaults, are float32.
    if (site.dtype(site.input(0)) == DType::Float64 || (site.input(1) && !site.known(site.input(1))) ||
        (site.input(2) && !site.known(site.input(2)))) {
        return clipByExtremes(site);
    }
    for (const auto& [name, slot] : {std::pair("min", 1), std::pair("max", 2)}) {
        if (site.input(slot)) {
            site.set(name, Datum::ofFloat(toDoubles(site.constantInput(slot)).at(0)));
        }
    }
    site.keepInputs(1);
}

bool worksOnIntegers(const Site& site) {
    return isInteger(site.typeOf(site.input(0)).dtype);
}

void clipIntegers(Site& site) {
    if (worksOnIntegers(site)) {
        clipByExtremes(site);
    }
}

void chooseAmongIntegers(Site& site) {
    if (worksOnIntegers(site)) {
        ValueId best = site.input(0);
        for (std::size_t slot = 1; slot < site.node().inputs.size(); ++slot) {
            const ValueId isBetter = site.add(site.node().op == "Max" ? "Greater" : "Less", {site.input(slot), best});
            best = site.add("Where", {isBetter, site.input(slot), best});
        }
        site.replaceBy({best});
    }
}

void rectifyIntegers(Site& site) {
    if (worksOnIntegers(site)) {
        site.replaceBy({site.add("Max", {site.input(0), site.scalar(site.dtype(site.input(0)), 0)})});
    }
}

void requireEqualShapes(Site& site) {
    const std::optional<Shape>& first = site.typeOf(site.input(0)).shape;
    const auto isEqual = [&](ValueId other) {
        return first && std::ranges::count(*first, Dim()) == 0 && site.typeOf(other).shape == first;
    };
    if (site.node().inputs.size() > 1 && !std::ranges::all_of(site.node().inputs, isEqual)) {
        fail("it broadcasts only from opset 8 on");
    }
}

/// Before opset 12 both operands had one dtype.
void castExponent(Site& site) {
    const DType base = site.typeOf(site.input(0)).dtype;
    const DType exponent = site.typeOf(site.input(1)).dtype;
    if (!isFloat(base) || exponent == DType::Unknown || exponent == base) {
        return;
    }
    const std::optional<Tensor> numbers = site.known(site.input(1));
    if (numbers && toDoubles(castTensor(*numbers, base)) == toDoubles(*numbers)) {
        return site.setInput(1, site.constant(castTensor(*numbers, base)));
    }
    const Values wide{site.cast(site.input(0), DType::Float64), site.cast(site.input(1), DType::Float64)};
    site.replaceBy({site.cast(site.add("Pow", wide), base)});
}

void supplyBias(Site& site) {
    if (!site.input(2)) {
        site.setInput(2, site.constant(tensorFromDoubles(site.dtype(site.input(0)), {1}, std::array{0.0})));
    }
}

void requireInferenceMode(Site& site) {
    if (site.integer("training_mode", 0) != 0 ||
        std::ranges::any_of(site.node().outputs | std::views::drop(1), [](ValueId value) { return bool(value); })) {
        fail("it is in training mode, which opset 14 redefined");
    }
    site.keepOutputs(1);
}

/// The mask changed its dtype in opset 10, and had no defined content before 12.
void dropMask(Site& site) {
    site.keepOutputs(1);
}

void ratioToInput(Site& site) {
    dropMask(site);
    if (site.has("ratio")) {
        site.setInput(1, site.scalar(DType::Float32, site.take("ratio").asFloat()));
    }
}

void ratioToAttribute(Site& site) {
    if (site.input(2) && toInts(site.constantInput(2)).at(0) != 0) {
        fail("its training_mode came with opset 12");
    }
    dropMask(site);
    if (const std::optional<Tensor> ratio = site.known(site.input(1))) {
        site.set("ratio", Datum::ofFloat(static_cast<float>(toDoubles(*ratio).at(0))));
    }
    site.drop("seed");
    site.keepInputs(1);
}

Tensor heldTensor(Site& site) {
    return onnx_format::asTensor(site.attribute(site.node().attributes.at(0).name));
}

void holdPlainTensor(Site& site) {
    if (!site.has("value")) {
        const Tensor tensor = heldTensor(site);
        site.drop(std::string(site.node().attributes[0].name));
        site.set("value", Datum::ofTensor(tensor.loaded()));
    }
}

/// Before opset 9 a Constant held only floats, where an initializer holds anything.
void holdFloatsOnly(Site& site) {
    if (site.mayAddInitializers() && !isFloat(heldTensor(site).dtype)) {
        site.replaceByConstant(heldTensor(site));
    }
}

/// A saturating cast to these took infinity to NaN before opset 24, and takes it to the largest number since.
void requireSameSaturation(Site& site) {
    const DType to = site.typeOf(site.output(0)).dtype;
    if ((to == DType::Float8E4M3FNUZ || to == DType::Float8E5M2FNUZ) && site.integer("saturate", 1) != 0) {
        fail("opset 24 changed what infinity becomes in {}", dtypeName(to));
    }
}

void requireOneScale(Site& site) {
    const std::optional<Sizes> sizes = site.typeOf(site.input(1)).fixedSizes();
    if (!sizes || elementCount(*sizes) != 1) {
        fail("a scale for each channel came with opset 13");
    }
    site.drop("axis");
}

/// The zero point has always told the dtype of the codes.
void codeTypeToZeroPoint(Site& site) {
    const auto codes = static_cast<DType>(site.integer("output_dtype", 0));
    site.drop("output_dtype");
    if (!site.input(2) && codes != DType::Unknown && codes != DType::UInt8) {
        const std::optional<Sizes> sizes = site.typeOf(site.input(1)).fixedSizes();
        if (!sizes) {
            fail("its output_dtype came with opset 21");
        }
        site.setInput(2, site.constant(filledTensor(codes, *sizes, 0).loaded()));
    }
}

/// By default that dtype is the scale's.
void dropScaleDType(Site& site, std::string_view name) {
    if (site.has(name) && site.integer(name, 0) == static_cast<int>(site.typeOf(site.input(1)).dtype)) {
        site.drop(name);
    }
}

} // namespace

void addNumberSteps(StepTable& table) {
    table.add({"BatchNormalization"}, 14, {requireInferenceMode, requireInferenceMode});
    // These attributes bear only on dtypes that came with them.
    table.add({"Cast", "CastLike", "QuantizeLinear"}, 19, {.down = [](Site& site) { site.drop("saturate"); }});
    table.add({"Range"}, 27, {.down = [](Site& site) { site.drop("stash_type"); }});
    table.add({"Cast", "CastLike"}, 24, {requireSameSaturation, [](Site& site) {
                                             requireSameSaturation(site);
                                             site.drop("round_mode");
                                         }});
    table.add({"Clip"}, 11, {clipBoundsToInputs, clipBoundsToAttributes});
    table.add({"Clip"}, 12, {.down = clipIntegers});
    table.add({"Constant"}, 9, {.down = holdFloatsOnly});
    table.add({"Constant"}, 11, {.down = holdPlainTensor});
    table.add({"Constant"}, 12, {.down = holdPlainTensor});
    table.add({"DequantizeLinear", "QuantizeLinear"}, 13, {.down = requireOneScale});
    table.add({"DequantizeLinear"}, 23, {.down = [](Site& site) { dropScaleDType(site, "output_dtype"); }});
    table.add({"Dropout"}, 10, {dropMask, dropMask});
    table.add({"Dropout"}, 12, {ratioToInput, ratioToAttribute});
    table.add({"Gemm"}, 11, {.down = supplyBias});
    table.add({"GroupNormalization"}, 21, {spellOutGroupNormalization, spellOutGroupNormalization});
    table.add({"Max", "Mean", "Min", "Sum"}, 8, {.down = requireEqualShapes});
    table.add({"Max", "Min"}, 12, {.down = chooseAmongIntegers});
    table.add({"Pow"}, 12, {.down = castExponent});
    table.add({"QuantizeLinear"}, 21, {.down = codeTypeToZeroPoint});
    table.add({"QuantizeLinear"}, 23, {.down = [](Site& site) { dropScaleDType(site, "precision"); }});
    table.add({"Relu"}, 14, {.down = rectifyIntegers});
}

} // namespace graphloupe::passes::opset
