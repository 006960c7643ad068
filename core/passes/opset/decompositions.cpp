// Operators in terms of older ones, where ONNX defines no body, or one that is long or loses digits.

#include "core/ir/elements.h"
#include "core/passes/opset/steps.h"

#include <numbers>

namespace graphloupe::passes::opset {
namespace {

/// The dtype in which a normalisation takes its statistics: the input's, unless stash_type is wider.
DType statisticsType(const Site& site) {
    const DType own = site.dtype(site.input(0));
    const auto stash = static_cast<DType>(site.integer("stash_type", 1));
    return bitsPerElement(stash) > bitsPerElement(own) ? stash : own;
}

ValueId meanFromAxis(Site& site, ValueId value) {
    const std::int64_t axis = site.integer("axis", -1);
    return site.add("ReduceMean", {value}, {intsAttribute("axes", countFrom(axis, axis < 0 ? 0 : site.rank(value)))});
}

ValueId rootMeanSquare(Site& site, ValueId value) {
    const DType dtype = site.dtype(value);
    const ValueId mean = meanFromAxis(site, site.add("Pow", {value, site.scalar(dtype, 2)}));
    return site.add("Sqrt", {site.add("Add", {mean, site.scalar(dtype, site.real("epsilon", 1e-5F))})});
}

void spellOutLayerNormalization(Site& site) {
    const ValueId data = site.cast(site.input(0), statisticsType(site));
    const ValueId mean = meanFromAxis(site, data);
    const ValueId centred = site.add("Sub", {data, mean});
    const ValueId deviation = rootMeanSquare(site, centred);
    const ValueId normal = site.cast(site.add("Div", {centred, deviation}), site.dtype(site.input(0)));
    const ValueId scaled = site.add("Mul", {normal, site.input(1)});
    const auto stash = static_cast<DType>(site.integer("stash_type", 1));
    site.replaceBy({site.input(2) ? site.add("Add", {scaled, site.input(2)}) : scaled, site.cast(mean, stash),
                    site.cast(site.add("Reciprocal", {deviation}), stash)});
}

void spellOutRmsNormalization(Site& site) {
    const ValueId data = site.cast(site.input(0), statisticsType(site));
    const ValueId normal = site.add("Div", {data, rootMeanSquare(site, data)});
    site.replaceBy({site.add("Mul", {site.cast(normal, site.dtype(site.input(1))), site.input(1)})});
}

void spellOutGelu(Site& site) {
    const DType own = site.dtype(site.input(0));
    // Sixteen bits would lose the small results of negative inputs.
    const DType dtype = bitsPerElement(own) < 32 ? DType::Float32 : own;
    const ValueId x = site.cast(site.input(0), dtype);
    const auto with = [&](const char* op, ValueId value, double number) {
        return site.add(op, {value, site.scalar(dtype, number)});
    };
    const ValueId curve =
        site.text("approximate", "none") == "tanh"
            ? site.add("Tanh", {with("Mul", site.add("Add", {x, with("Mul", with("Pow", x, 3), 0.044715)}),
                                     std::sqrt(2 / std::numbers::pi))})
            : site.add("Erf", {with("Div", x, std::numbers::sqrt2)});
    site.replaceBy({site.cast(with("Mul", site.add("Mul", {x, with("Add", curve, 1)}), 0.5), own)});
}

void spellOutCastLike(Site& site) {
    const DType to = site.dtype(site.input(1));
    const std::optional<Tensor> given = site.known(site.input(0));
    // Definitions cast their literals so.
    if (given && given->elementCount() == 1 && isFloat(given->dtype) && isFloat(to) && bitsPerElement(to) >= 16) {
        return site.replaceByConstant(castTensor(*given, to));
    }
    Attributes attributes = site.node().attributes;
    attributes.push_back(intAttribute("to", static_cast<int>(to)));
    site.replaceBy({site.add("Cast", {site.input(0)}, attributes, site.version)});
}

void spellOutTriangle(Site& site) {
    const ValueId data = site.input(0);
    const ValueId zero = site.scalar(DType::Int64, 0);
    const auto positions = [&](std::int64_t axis) {
        const ValueId count = site.add("Squeeze", {site.size(data, axis)});
        return site.add("Range", {zero, count, site.scalar(DType::Int64, 1)});
    };
    const ValueId diagonals = site.add("Sub", {positions(-1), site.withTrailingAxes(positions(-2), 1)});
    const ValueId isOutside =
        site.add(site.integer("upper", 1) != 0 ? "Less" : "Greater", {diagonals, site.input(1) ? site.input(1) : zero});
    site.replaceBy({site.dtype(data) == DType::Bool
                        ? site.add("And", {site.add("Not", {isOutside}), data})
                        : site.add("Where", {isOutside, site.scalar(site.dtype(data), 0), data})});
}

void spellOutFilling(Site& site) {
    const Tensor element = site.has("value") ? site.attribute("value").tensor() : filledTensor(DType::Float32, {}, 0);
    Tensor single = element.loaded();
    single.sizes.clear();
    site.replaceBy({site.add("Expand", {site.constant(single), site.input(0)})});
}

} // namespace

void spellOutGroupNormalization(Site& site) {
    const std::int64_t groups = site.integer("num_groups", 1);
    const DType dtype = statisticsType(site);
    // Before opset 21 it had a scale and a bias for each group, and since then for each channel.
    const bool isByGroup = site.version < 21;
    const auto perGroup = [&](std::size_t slot, double neutral) {
        return isByGroup ? site.cast(site.input(slot), dtype)
                         : site.constant(filledTensor(dtype, {groups}, neutral).loaded());
    };
    const ValueId data = site.input(0);
    const ValueId grouped = site.add("Reshape", {site.cast(data, dtype), site.ints({0, groups, -1})});
    const ValueId normal = site.add("InstanceNormalization", {grouped, perGroup(1, 1), perGroup(2, 0)},
                                    {{"epsilon", Datum::ofFloat(site.real("epsilon", 1e-5F))}});
    ValueId result = site.cast(site.add("Reshape", {normal, site.add("Shape", {data})}), site.dtype(data));
    if (!isByGroup) {
        result = site.add("Mul", {result, site.withTrailingAxes(site.input(1), site.rank(data) - 2)});
        result = site.add("Add", {result, site.withTrailingAxes(site.input(2), site.rank(data) - 2)});
    }
    site.replaceBy({result});
}

void addDecompositions(StepTable& table) {
    table.decompositions = {{"CastLike", spellOutCastLike},
                            {"ConstantOfShape", spellOutFilling},
                            {"Gelu", spellOutGelu},
                            {"GroupNormalization", spellOutGroupNormalization},
                            {"LayerNormalization", spellOutLayerNormalization},
                            {"RMSNormalization", spellOutRmsNormalization},
                            {"Trilu", spellOutTriangle}};
}

} // namespace graphloupe::passes::opset
