#include "core/dialects/onnx/kernels/own/resize.h"

#include "core/base/error.h"
#include "core/dialects/onnx/kernels/own/kernels.h"
#include "core/dialects/onnx/kernels/own/positions.h"

#include <algorithm>
#include <cmath>

namespace graphloupe::own {
namespace {

std::int64_t nearestIndex(double source, std::int64_t length, std::string_view mode) {
    const double rounded = mode == "floor"               ? std::floor(source)
                           : mode == "ceil"              ? std::ceil(source)
                           : mode == "round_prefer_ceil" ? std::floor(source + 0.5)
                                                         : std::ceil(source - 0.5);
    return static_cast<std::int64_t>(std::clamp(rounded, 0.0, static_cast<double>(length - 1)));
}

Tensor resizedToNearest(const Operands& operands, const std::vector<ResizedAxis>& axes) {
    const std::string transformation = operands.text("coordinate_transformation_mode");
    const std::string mode =
        operands.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
    std::vector<Sizes> indices;
    for (const ResizedAxis& axis : axes) {
        for (std::int64_t& index : indices.emplace_back(counting(axis.resized))) {
            const std::optional<double> source = axis.source(index, transformation);
            index = source ? nearestIndex(*source, axis.length, mode) : outside;
        }
    }
    const Tensor& x = operands[0];
    if (x.dtype == DType::String) {
        return pickedAlongAxes(x, indices);
    }
    return pickedAlongAxes(x, indices, filledTensor(x.dtype, {}, operands.number("extrapolation_value")).loaded());
}

/// Linear or cubic interpolation.
struct Filter {
    explicit Filter(const Operands& operands)
        : isCubic(operands.choice("mode", {"linear", "cubic"}) == "cubic"), a(operands.number("cubic_coeff_a")),
          antialias(operands.integer("antialias") != 0), excludesOutside(operands.integer("exclude_outside") != 0) {}

    bool isCubic;
    double a;
    bool antialias;
    bool excludesOutside;

    double weightAt(double distance) const { return isCubic ? cubicWeight(distance, a) : std::max(1 - distance, 0.0); }

    /// The indices around `source`, with weights that add up to 1.
    std::vector<std::pair<std::int64_t, double>> around(double source, const ResizedAxis& axis) const {
        const double squeeze = antialias ? std::min(axis.scale(), 1.0) : 1;
        const double reach = (isCubic ? 2 : 1) / squeeze;
        std::vector<std::pair<std::int64_t, double>> terms;
        double sum = 0;
        const auto last = static_cast<std::int64_t>(std::floor(source + reach));
        for (auto index = static_cast<std::int64_t>(std::ceil(source - reach)); index <= last; ++index) {
            const std::int64_t inside = std::clamp<std::int64_t>(index, 0, axis.length - 1);
            const double weight = weightAt(std::abs(static_cast<double>(index) - source) * squeeze);
            if (weight != 0 && (inside == index || !excludesOutside)) {
                sum += terms.emplace_back(inside, weight).second;
            }
        }
        for (auto& term : terms) {
            term.second /= sum;
        }
        return terms;
    }
};

/// One axis after the other.
Tensor interpolated(const Operands& operands, const std::vector<ResizedAxis>& axes) {
    const std::string transformation = operands.text("coordinate_transformation_mode");
    const Filter filter(operands);
    const double extrapolated = operands.number("extrapolation_value");
    Sizes sizes = operands[0].sizes;
    std::vector<double> numbers = toDoubles(operands[0]);
    for (std::int64_t along = 0; along < std::ssize(axes); ++along) {
        const ResizedAxis& axis = axes[along];
        if (axis.isUntouched()) {
            continue;
        }
        const Lanes from(sizes, {along});
        sizes[along] = axis.resized;
        const Lanes to(sizes, {along});
        std::vector<double> result(elementCount(sizes), extrapolated);
        for (std::int64_t index = 0; index < axis.resized; ++index) {
            const std::optional<double> source = axis.source(index, transformation);
            if (!source) {
                continue;
            }
            const auto terms = filter.around(*source, axis);
            for (std::size_t lane = 0; lane < from.starts.size(); ++lane) {
                double& sum = result[to.starts[lane] + to.offsets[index]] = 0;
                for (const auto& [neighbour, weight] : terms) {
                    sum += weight * numbers[from.starts[lane] + from.offsets[neighbour]];
                }
            }
        }
        numbers = std::move(result);
    }
    const DType dtype = operands[0].dtype;
    if (isInteger(dtype)) {
        const double count = std::ldexp(1.0, bitsPerElement(dtype));
        const double lowest = isSignedInteger(dtype) ? -count / 2 : 0;
        for (double& number : numbers) {
            number = std::clamp(std::nearbyint(number), lowest, lowest + count - 1);
        }
    }
    return tensorFromDoubles(dtype, sizes, numbers);
}

} // namespace

double cubicWeight(double distance, double a) {
    if (distance <= 1) {
        return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
    }
    return distance < 2 ? a * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

std::optional<double> ResizedAxis::source(std::int64_t index, std::string_view transformation) const {
    const auto x = static_cast<double>(index);
    const auto last = static_cast<double>(length - 1);
    const auto lastResized = static_cast<double>(resized - 1);
    const double halfPixel = (x + 0.5) * denominator / numerator - 0.5;
    if (isUntouched()) {
        return x;
    }
    if (transformation == "half_pixel" || transformation == "pytorch_half_pixel") {
        return resized > 1 || transformation == "half_pixel" ? halfPixel : 0;
    }
    if (transformation == "half_pixel_symmetric") {
        return (x - lastResized / 2) * denominator / numerator + last / 2;
    }
    if (transformation == "tf_half_pixel_for_nn") {
        return halfPixel + 0.5;
    }
    if (transformation == "asymmetric") {
        return x * denominator / numerator;
    }
    if (transformation == "align_corners") {
        return resized > 1 ? x * last / lastResized : 0;
    }
    if (transformation != "tf_crop_and_resize") {
        fail("there is no coordinate transformation '{}'", transformation);
    }
    const double place = resized > 1 ? start * last + x * (end - start) * last / lastResized : (start + end) * last / 2;
    return place >= 0 && place <= last ? std::optional(place) : std::nullopt;
}

std::vector<ResizedAxis> resizedAxes(const Operands& operands) {
    const Sizes& sizes = operands[0].sizes;
    const Datum* named = operands.node.attribute("axes");
    const Sizes axes = named ? axesOf(named->asInts(), sizes.size()) : counting(std::ssize(sizes));
    const bool hasSizes = operands.has(3) && operands[3].elementCount() > 0;
    const std::vector<double> targets = toDoubles(operands[hasSizes ? 3 : 2]);
    const bool crops = operands.text("coordinate_transformation_mode") == "tf_crop_and_resize";
    const std::vector<double> region = crops ? toDoubles(operands[1]) : std::vector<double>();
    if (targets.size() != axes.size() || (crops && region.size() != 2 * axes.size())) {
        fail("its scales, sizes or region do not fit {} axes", axes.size());
    }
    std::vector<ResizedAxis> all;
    for (const std::int64_t size : sizes) {
        all.push_back({size, size});
    }
    const std::string policy = operands.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
    const bool keepsRatio = hasSizes && policy != "stretch";
    const auto ratio = [&](std::int64_t i) { return targets[i] / static_cast<double>(sizes[axes[i]]); };
    const Sizes candidates = counting(std::ssize(axes));
    for (const std::int64_t i : candidates) {
        ResizedAxis& axis = all[axes[i]];
        const std::int64_t deciding = !keepsRatio              ? i
                                      : policy == "not_larger" ? std::ranges::min(candidates, {}, ratio)
                                                               : std::ranges::max(candidates, {}, ratio);
        axis.numerator = targets[deciding];
        axis.denominator = hasSizes ? static_cast<double>(sizes[axes[deciding]]) : 1;
        const double exact = static_cast<double>(axis.length) * axis.numerator / axis.denominator;
        // A scale is a float32, and so is its product with the length, here as in shape inference.
        const double resized = hasSizes ? std::floor(exact + 0.5) : std::floor(static_cast<float>(exact));
        if (axis.numerator != 0 || axis.denominator != 0) {
            if (!(resized >= 0 && resized <= INT32_MAX)) {
                fail("an axis of {} cannot be resized by {}", axis.length, axis.scale());
            }
            axis.resized = static_cast<std::int64_t>(resized);
        }
        if (crops) {
            axis.start = region[i];
            axis.end = region[i + axes.size()];
        }
    }
    return all;
}

Tensor resize(const Operands& operands) {
    const std::vector<ResizedAxis> axes = resizedAxes(operands);
    return operands.text("mode") == "nearest" ? resizedToNearest(operands, axes) : interpolated(operands, axes);
}

} // namespace graphloupe::own
