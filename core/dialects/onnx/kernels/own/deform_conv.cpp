#include "core/base/error.h"
#include "core/dialects/onnx/kernels/own/kernels.h"
#include "core/ir/elements.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace graphloupe::own {
namespace {

/// Bilinear, with zeros outside the plane.
double sampleAt(const double* plane, std::int64_t height, std::int64_t width, double y, double x) {
    double sum = 0;
    for (const double row : {std::floor(y), std::floor(y) + 1}) {
        for (const double column : {std::floor(x), std::floor(x) + 1}) {
            if (row >= 0 && row < static_cast<double>(height) && column >= 0 && column < static_cast<double>(width)) {
                sum += plane[static_cast<std::int64_t>(row) * width + static_cast<std::int64_t>(column)] *
                       (1 - std::abs(y - row)) * (1 - std::abs(x - column));
            }
        }
    }
    return sum;
}

} // namespace

Tensor deformConv(const Operands& operands) {
    const Sizes& in = operands[0].sizes;
    const Sizes& filter = operands[1].sizes;
    const Sizes& shift = operands[2].sizes;
    if (in.size() != 4 || filter.size() != 4 || shift.size() != 4) {
        fail("only two spatial axes are supported");
    }
    const std::int64_t groups = operands.integer("group");
    const std::int64_t offsetGroups = operands.integer("offset_group");
    const std::int64_t taps = filter[2] * filter[3];
    const std::int64_t places = shift[2] * shift[3];
    const Sizes out{in[0], filter[0], shift[2], shift[3]};
    const std::vector<double> bias = operands.has(3) ? toDoubles(operands[3]) : std::vector<double>(filter[0]);
    const std::vector<double> offsets = toDoubles(operands[2]);
    const std::vector<double> mask =
        operands.has(4) ? toDoubles(operands[4]) : std::vector<double>(offsets.size() / 2, 1);
    if (groups < 1 || offsetGroups < 1 || in[1] != filter[1] * groups || filter[0] % groups != 0 ||
        in[1] % offsetGroups != 0 || shift[0] != in[0] || shift[1] != 2 * offsetGroups * taps ||
        std::ssize(bias) != filter[0] || 2 * mask.size() != offsets.size()) {
        fail("the data ({}), weights ({}), offsets ({}), bias, mask and groups do not fit one another", sizesText(in),
             sizesText(filter), sizesText(shift));
    }
    const Sizes strides = operands.integers("strides", 2, 1);
    const Sizes dilations = operands.integers("dilations", 2, 1);
    const Sizes pads = operands.integers("pads", 4, 0);
    const std::vector<double> data = toDoubles(operands[0]);
    const std::vector<double> weights = toDoubles(operands[1]);

    std::vector<double> result(elementCount(out));
    std::vector<double> patch(in[1] * taps);
    for (std::int64_t at = 0; at < in[0] * places; ++at) {
        const std::int64_t image = at / places;
        const std::int64_t place = at % places;
        for (std::int64_t i = 0; i < std::ssize(patch); ++i) {
            const std::int64_t channel = i / taps;
            const std::int64_t tap = i % taps;
            const std::int64_t shifted = (image * offsetGroups + channel / (in[1] / offsetGroups)) * taps + tap;
            const std::int64_t y = place / shift[3] * strides[0] - pads[0] + tap / filter[3] * dilations[0];
            const std::int64_t x = place % shift[3] * strides[1] - pads[1] + tap % filter[3] * dilations[1];
            patch[i] = mask[shifted * places + place] *
                       sampleAt(&data[(image * in[1] + channel) * in[2] * in[3]], in[2], in[3],
                                static_cast<double>(y) + offsets[2 * shifted * places + place],
                                static_cast<double>(x) + offsets[(2 * shifted + 1) * places + place]);
        }
        const std::int64_t span = filter[1] * taps;
        for (std::int64_t channel = 0; channel < filter[0]; ++channel) {
            const auto first = weights.begin() + channel * span;
            result[(image * filter[0] + channel) * places + place] = std::inner_product(
                first, first + span, patch.begin() + channel / (filter[0] / groups) * span, bias[channel]);
        }
    }
    return tensorFromDoubles(operands[0].dtype, out, result);
}

} // namespace graphloupe::own
