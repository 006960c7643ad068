// Operators that resize, sample or pool.

#include "core/base/error.h"
#include "core/ir/elements.h"
#include "core/passes/opset/steps.h"

namespace graphloupe::passes::opset {
namespace {

constexpr const char* placement = "coordinate_transformation_mode";

ValueId floats(Site& site, const std::vector<double>& numbers) {
    return site.constant(tensorFromDoubles(DType::Float32, {std::ssize(numbers)}, numbers));
}

bool neverShrinks(const std::vector<double>& scales) {
    return std::ranges::all_of(scales, [](double scale) { return scale >= 1; });
}

bool neverGrows(const std::vector<double>& scales) {
    return std::ranges::all_of(scales, [](double scale) { return scale <= 1; });
}

/// An empty tensor stands for an input that is left out.
bool isGiven(const Site& site, std::size_t slot) {
    return site.input(slot) && site.knownSize(site.input(slot), 0) != 0;
}

/// As Upsample and the Resize of opset 10 place their samples.
ValueId resizeAsBefore(Site& site, ValueId data, ValueId scales, const char* rounding) {
    return site.add("Resize", {data, {}, scales},
                    {{"mode", Datum::ofString(site.text("mode", "nearest"))},
                     {placement, Datum::ofString("asymmetric")},
                     {"nearest_mode", Datum::ofString(rounding)}});
}

void upsampleToResize(Site& site) {
    if (site.target() == 10) {
        return site.setOperator("Resize");
    }
    site.replaceBy({resizeAsBefore(site, site.input(0), site.input(1), "floor")});
}

/// In opset 10 ONNX Runtime takes the neighbour before a sample along an axis that grows, and the one after it along
/// one that shrinks.
void keepOldSampling(Site& site) {
    const ValueId data = site.input(0);
    const ValueId scales = site.input(1);
    const std::optional<Tensor> known = site.known(scales);
    if (site.text("mode", "nearest") != "nearest" || (known && neverShrinks(toDoubles(*known)))) {
        return site.replaceBy({resizeAsBefore(site, data, scales, "floor")});
    }
    if (known && neverGrows(toDoubles(*known))) {
        return site.replaceBy({resizeAsBefore(site, data, scales, "ceil")});
    }
    const ValueId one = site.scalar(DType::Float32, 1);
    const ValueId shrunk = resizeAsBefore(site, data, site.add("Min", {scales, one}), "ceil");
    site.replaceBy({resizeAsBefore(site, shrunk, site.add("Max", {scales, one}), "floor")});
}

std::vector<double> scalesOfSizes(const Site& site) {
    std::vector<double> scales;
    for (const std::int64_t size : toInts(site.constantInput(3))) {
        const std::int64_t before = site.knownSize(site.input(0), std::ssize(scales)).value_or(0);
        const float scale = before > 0 ? static_cast<float>(size) / static_cast<float>(before) : 0;
        if (scale == 0 || static_cast<std::int64_t>(double{scale} * static_cast<double>(before)) != size) {
            fail("its sizes input needs opset 11, and scales may round to other sizes");
        }
        scales.push_back(scale);
    }
    return scales;
}

bool samplesAsBefore(const Site& site) {
    const std::string mode = site.text("mode", "nearest");
    const std::string places = site.text(placement, "half_pixel");
    if (mode != "nearest") {
        return mode == "linear" && places == "asymmetric";
    }
    const std::vector<double> scales = toDoubles(site.constantInput(2));
    const std::string rounding = site.text("nearest_mode", "round_prefer_floor");
    if (places == "asymmetric") {
        return rounding == "floor" ? neverShrinks(scales) : rounding == "ceil" && neverGrows(scales);
    }
    // With whole scales, both repeat each element.
    return places == "half_pixel" && rounding.starts_with("round") &&
           std::ranges::all_of(scales, [](double scale) { return scale == std::floor(scale); });
}

void returnToOldSampling(Site& site) {
    if (isGiven(site, 3)) {
        site.setInput(2, floats(site, scalesOfSizes(site)));
    }
    if (!samplesAsBefore(site)) {
        fail("its way to place and interpolate samples came with opset 11");
    }
    for (const char* name : {placement, "nearest_mode", "cubic_coeff_a", "exclude_outside", "extrapolation_value"}) {
        site.drop(name);
    }
    site.setInput(1, site.input(2));
    site.keepInputs(2);
}

void resizeToUpsample(Site& site) {
    if (!neverShrinks(toDoubles(site.constantInput(1)))) {
        fail("a scale below 1 came with opset 10");
    }
    site.setOperator("Upsample");
}

void omitEmptyInputs(Site& site) {
    if (site.text(placement, "") == "tf_half_pixel_for_nn") {
        fail("tf_half_pixel_for_nn was removed in opset 13");
    }
    for (std::size_t slot = 1; slot < site.node().inputs.size(); ++slot) {
        if (!isGiven(site, slot)) {
            site.setInput(slot, {});
        }
    }
}

void fillOmittedInputs(Site& site) {
    for (const std::size_t slot : {1, 2}) {
        if (!site.input(slot)) {
            site.setInput(slot, floats(site, {}));
        }
    }
}

/// The input `slot`, with its elements at these places of `rest`.
void spreadInput(Site& site, std::size_t slot, const Sizes& places, std::vector<double> rest) {
    const DType dtype = site.dtype(site.input(slot));
    const std::optional<Tensor> given = site.known(site.input(slot));
    for (std::size_t i = 0; given && i < places.size(); ++i) {
        rest.at(places[i]) = toDoubles(*given).at(i);
    }
    const ValueId all = site.constant(tensorFromDoubles(dtype, {std::ssize(rest)}, rest));
    site.setInput(slot, given ? all : site.add("ScatterElements", {all, site.ints(places), site.input(slot)}));
}

void resizeAllAxes(Site& site) {
    if (!isGiven(site, 3)) {
        site.drop("keep_aspect_ratio_policy");
    }
    if (!site.has("axes")) {
        return;
    }
    const std::int64_t rank = site.rank(site.input(0));
    Sizes axes = site.take("axes").asInts();
    std::ranges::transform(axes, axes.begin(), [&](std::int64_t axis) { return axis < 0 ? axis + rank : axis; });
    if (isGiven(site, 1)) {
        Sizes places = axes;
        std::ranges::transform(axes, std::back_inserter(places), [&](std::int64_t axis) { return axis + rank; });
        std::vector<double> whole(rank, 0);
        whole.resize(2 * rank, 1);
        spreadInput(site, 1, places, whole);
    }
    if (isGiven(site, 3)) {
        const ValueId shape = site.add("Shape", {site.input(0)});
        site.setInput(3, site.add("ScatterElements", {shape, site.ints(axes), site.input(3)}));
    } else {
        spreadInput(site, 2, axes, std::vector<double>(rank, 1));
    }
}

void refuseSymmetricPlaces(Site& site) {
    if (site.text(placement, "") == "half_pixel_symmetric") {
        fail("half_pixel_symmetric came with opset 19");
    }
}

void scalesToAttribute(Site& site) {
    site.set("scales", Datum::ofFloats(toDoubles(site.constantInput(1))));
    site.keepInputs(1);
}

void shortenGridMode(Site& site) {
    if (const std::string mode = site.text("mode", ""); mode.starts_with("bi")) {
        site.set("mode", Datum::ofString(mode.substr(2)));
    }
}

void lengthenGridMode(Site& site) {
    if (site.rank(site.input(0)) != 4) {
        fail("it takes only images before opset 20");
    }
    if (const std::string mode = site.text("mode", ""); mode == "linear" || mode == "cubic") {
        site.set("mode", Datum::ofString("bi" + mode));
    }
}

void requireOldRegions(Site& site) {
    if (site.text(placement, "half_pixel") != "output_half_pixel") {
        fail("half_pixel came with opset 16");
    }
    site.drop(placement);
}

void dropPlainDilations(Site& site) {
    const auto isOne = [](std::int64_t step) { return step == 1; };
    if (site.has("dilations") && std::ranges::all_of(site.attribute("dilations").asInts(), isOne)) {
        site.drop("dilations");
    }
}

/// Opset 22 first said that ceil_mode leaves out a window that would start past the input.
void requireNoSkippedWindow(Site& site) {
    if (site.integer("ceil_mode", 0) == 0 || site.text("auto_pad", "NOTSET") != "NOTSET") {
        return;
    }
    const Sizes kernel = site.attribute("kernel_shape").asInts();
    for (std::size_t axis = 0; axis < kernel.size(); ++axis) {
        const auto at = [&](const char* name, std::size_t place, std::int64_t absent) {
            return site.has(name) ? site.attribute(name).asInts().at(place) : absent;
        };
        const std::int64_t stride = std::max<std::int64_t>(at("strides", axis, 1), 1);
        const std::int64_t slack =
            at("pads", axis + kernel.size(), 0) - (kernel[axis] - 1) * at("dilations", axis, 1) - 1;
        if (const std::optional<std::int64_t> size =
                site.knownSize(site.input(0), static_cast<std::int64_t>(axis) + 2)) {
            const std::int64_t end = *size + at("pads", axis, 0);
            if ((end + slack + stride - 1) / stride * stride >= end) {
                fail("with ceil_mode it would have one more window there");
            }
        } else if (slack + stride > 0) {
            fail("with ceil_mode it would have one more window there, for some sizes of its input");
        }
    }
}

} // namespace

void addSamplingSteps(StepTable& table) {
    table.add({"AveragePool"}, 19, {.down = dropPlainDilations});
    table.add({"LpPool"}, 18, {.down = dropPlainDilations});
    table.add({"MaxPool"}, 10, {.down = dropPlainDilations});
    table.add({"AveragePool", "LpPool", "MaxPool"}, 22, {.down = requireNoSkippedWindow});
    table.add({"GridSample"}, 20, {shortenGridMode, lengthenGridMode});
    table.add({"Resize"}, 10, {.down = resizeToUpsample});
    table.add({"Resize"}, 11, {keepOldSampling, returnToOldSampling});
    table.add({"Resize"}, 13, {omitEmptyInputs, fillOmittedInputs});
    table.add({"Resize"}, 18, {.down = resizeAllAxes});
    table.add({"Resize"}, 19, {.down = refuseSymmetricPlaces});
    table.add({"RoiAlign"}, 16,
              {[](Site& site) { site.set(placement, Datum::ofString("output_half_pixel")); }, requireOldRegions});
    table.add({"Upsample"}, 9,
              {[](Site& site) { site.setInput(1, floats(site, site.take("scales").asFloats())); }, scalesToAttribute});
    table.add({"Upsample"}, 10, {upsampleToResize});
}

} // namespace graphloupe::passes::opset
