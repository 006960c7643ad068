#include "core/base/error.h"
#include "core/dialects/onnx/kernels/own/kernels.h"
#include "core/dialects/onnx/kernels/own/positions.h"

#include <algorithm>
#include <cmath>

namespace graphloupe::own {
namespace {

Sizes spatialSizes(const Tensor& tensor) {
    if (tensor.sizes.size() < 3) {
        fail("an operand must have a spatial axis, but has the shape {}", sizesText(tensor.sizes));
    }
    return {tensor.sizes.begin() + 2, tensor.sizes.end()};
}

std::string autoPadOf(const Operands& operands) {
    return operands.choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
}

/// As the attributes and the weights have them, with neither counts nor automatic padding.
std::vector<Window> givenWindows(const Operands& operands) {
    const std::size_t rank = spatialSizes(operands[0]).size();
    const std::string& op = operands.node.op;
    const Sizes kernel = op.ends_with("Pool") ? operands.integers("kernel_shape", rank, 0)
                                              : spatialSizes(operands[op == "QLinearConv" ? 3 : 1]);
    if (kernel.size() != rank ||
        (operands.node.attribute("kernel_shape") && kernel != operands.integers("kernel_shape", rank, 0))) {
        fail("its weights do not fit its input or its kernel_shape");
    }
    const Sizes strides = operands.integers("strides", rank, 1);
    const Sizes dilations = operands.integers("dilations", rank, 1);
    const Sizes pads = autoPadOf(operands) == "NOTSET" ? operands.integers("pads", 2 * rank, 0) : Sizes(2 * rank, 0);
    std::vector<Window> windows;
    for (std::size_t axis = 0; axis < rank; ++axis) {
        const Window window{kernel[axis], strides[axis], dilations[axis], pads[axis], pads[axis + rank]};
        if (std::min({window.kernel, window.stride, window.dilation}) < 1 ||
            std::min(window.before, window.after) < 0 ||
            std::max({window.kernel, window.stride, window.dilation, window.before, window.after}) > INT32_MAX) {
            fail("its kernel, strides, dilations or pads are out of range");
        }
        windows.push_back(window);
    }
    return windows;
}

/// The odd one goes to the end with SAME_UPPER, and to the beginning otherwise.
void sharePadding(Window& window, std::int64_t padding, std::string_view autoPad) {
    const std::int64_t half = padding >> 1;
    window.before = autoPad == "SAME_UPPER" ? half : padding - half;
    window.after = padding - window.before;
}

Sizes countsOf(const std::vector<Window>& windows) {
    Sizes counts;
    std::ranges::transform(windows, std::back_inserter(counts), &Window::count);
    return counts;
}

/// What the window at one place covers.
struct Taps {
    /// In a plane, one for each element of the kernel.
    Sizes positions;
    /// How many lie in the plane or its padding. With ceil_mode, a window may reach beyond both.
    std::int64_t padded = 1;
};

Taps tapsAt(const Sizes& place, const std::vector<Window>& windows, const Sizes& plane) {
    Taps taps;
    std::vector<Sizes> indices;
    for (std::size_t axis = 0; axis < windows.size(); ++axis) {
        const Window& window = windows[axis];
        std::int64_t padded = 0;
        for (std::int64_t& index : indices.emplace_back(counting(window.kernel))) {
            index = place[axis] * window.stride - window.before + index * window.dilation;
            padded += index < plane[axis] + window.after ? 1 : 0;
            index = index >= 0 && index < plane[axis] ? index : outside;
        }
        taps.padded *= padded;
    }
    taps.positions = positionsOf(indices, stridesOf(plane));
    return taps;
}

Sizes withSpatial(std::int64_t batch, std::int64_t channels, Sizes spatial) {
    spatial.insert(spatial.begin(), {batch, channels});
    return spatial;
}

std::int64_t inColumnMajor(std::int64_t position, const Sizes& plane) {
    const Sizes index = indexAt(position, plane);
    std::int64_t moved = 0;
    for (std::size_t axis = plane.size(); axis-- > 0;) {
        moved = moved * plane[axis] + index[axis];
    }
    return moved;
}

/// The elements, less a zero point for all of them or for each index of the first axis.
std::vector<double> lessZeroPoint(const Operands& operands, std::size_t slot) {
    std::vector<double> numbers = toDoubles(operands[slot]);
    if (operands.node.op == "ConvInteger" && operands.has(slot + 2)) {
        const std::int64_t rows = operands[slot].sizes[0];
        const std::vector<double> zeros = toDoubles(broadcastTo(operands[slot + 2], {slot == 0 ? 1 : rows}));
        for (std::size_t i = 0; i < numbers.size(); ++i) {
            numbers[i] -= zeros[i / (numbers.size() / zeros.size())];
        }
    }
    return numbers;
}

/// A result of these sizes that holds the bias, if there is one.
std::vector<double> biased(const Operands& operands, const Sizes& sizes) {
    std::vector<double> numbers(elementCount(sizes));
    if (operands.node.op != "ConvInteger" && operands.has(2)) {
        const std::vector<double> bias = toDoubles(broadcastTo(operands[2], {sizes[1]}));
        const std::size_t area = elementCount(std::span(sizes).subspan(2));
        for (std::size_t i = 0; i < numbers.size(); ++i) {
            numbers[i] = bias[i / area % bias.size()];
        }
    }
    return numbers;
}

/// Calls `link(wide, narrow, weight)` with the positions of each term of a convolution. `wide` is the tensor that the
/// window moves over, and may be `outside`. `narrow` has an element for each of its places.
template <typename Link>
void forEachTerm(const Sizes& wide, const Sizes& narrow, const Sizes& filter, std::int64_t groups,
                 const std::vector<Window>& windows, Link link) {
    if (groups < 1 || narrow[1] != filter[0] || filter[0] % groups != 0 || wide[1] != filter[1] * groups) {
        fail("weights of shape {} in {} groups do not fit its channels", sizesText(filter), groups);
    }
    const Sizes plane(wide.begin() + 2, wide.end());
    const Sizes counts(narrow.begin() + 2, narrow.end());
    const std::int64_t area = elementCount(plane);
    const std::int64_t places = elementCount(counts);
    for (std::int64_t place = 0; place < places; ++place) {
        const Sizes taps = tapsAt(indexAt(place, counts), windows, plane).positions;
        for (std::int64_t row = 0; row < narrow[0] * narrow[1]; ++row) {
            const std::int64_t channel = row % narrow[1];
            const std::int64_t firstPlane = row / narrow[1] * wide[1] + channel / (filter[0] / groups) * filter[1];
            std::int64_t weight = channel * filter[1] * std::ssize(taps);
            for (std::int64_t other = firstPlane; other < firstPlane + filter[1]; ++other) {
                for (const std::int64_t tap : taps) {
                    link(tap == outside ? outside : other * area + tap, row * places + place, weight++);
                }
            }
        }
    }
}

} // namespace

std::vector<Window> windowsOf(const Operands& operands) {
    std::vector<Window> windows = givenWindows(operands);
    const std::string autoPad = autoPadOf(operands);
    const bool roundsUp = operands.integer("ceil_mode") != 0 && autoPad != "VALID";
    for (std::size_t axis = 0; axis < windows.size(); ++axis) {
        Window& window = windows[axis];
        const std::int64_t size = operands[0].sizes[axis + 2];
        const auto stepsOver = [&](std::int64_t length) { return (length + window.stride - 1) / window.stride; };
        if (autoPad.starts_with("SAME")) {
            window.count = stepsOver(size);
            const std::int64_t needed = (window.count - 1) * window.stride + window.extent();
            sharePadding(window, std::max<std::int64_t>(needed - size, 0), autoPad);
            continue;
        }
        const std::int64_t room = size + window.before + window.after - window.extent();
        if (room < (roundsUp ? 1 - window.stride : 0)) {
            fail("a window of {} does not fit an axis of {} and its padding", window.extent(), size);
        }
        // A window that would begin in the padding at the end is left out.
        window.count =
            roundsUp ? std::min(stepsOver(room) + 1, stepsOver(size + window.before)) : room / window.stride + 1;
    }
    return windows;
}

Results pool(const Operands& operands) {
    const Tensor& x = operands[0];
    const std::vector<Window> windows = windowsOf(operands);
    const Sizes plane = spatialSizes(x);
    const Sizes counts = countsOf(windows);
    const Sizes sizes = withSpatial(x.sizes[0], x.sizes[1], counts);
    const bool isMax = operands.node.op == "MaxPool";
    const bool isAverage = operands.node.op == "AveragePool";
    const bool countsPadding = operands.integer("count_include_pad") != 0;
    const bool isColumnMajor = operands.integer("storage_order") != 0;
    const double p = operands.number("p");
    const std::int64_t area = elementCount(plane);
    const std::int64_t places = elementCount(counts);
    const std::vector<double> numbers = toDoubles(x);
    std::vector<double> values(elementCount(sizes), -HUGE_VAL);
    Sizes indices(values.size(), -1);
    for (std::int64_t place = 0; place < places; ++place) {
        auto [taps, padded] = tapsAt(indexAt(place, counts), windows, plane);
        std::erase(taps, outside);
        for (std::int64_t row = 0; row < sizes[0] * sizes[1]; ++row) {
            const auto at = [&](std::int64_t tap) { return numbers[row * area + tap]; };
            const std::int64_t result = row * places + place;
            if (!isMax) {
                double sum = 0;
                for (const std::int64_t tap : taps) {
                    sum += isAverage ? at(tap) : std::pow(std::abs(at(tap)), p);
                }
                const auto count = static_cast<double>(countsPadding ? padded : std::ssize(taps));
                values[result] = isAverage ? sum / count : std::pow(sum, 1 / p);
            } else if (!taps.empty()) {
                const auto isLess = [](double a, double b) { return a < b || (!std::isnan(a) && std::isnan(b)); };
                const std::int64_t best = std::ranges::max(taps, isLess, at);
                values[result] = at(best);
                indices[result] = row * area + (isColumnMajor ? inColumnMajor(best, plane) : best);
            }
        }
    }
    return {tensorFromDoubles(x.dtype, sizes, values), tensorFromInts(DType::Int64, sizes, indices)};
}

Tensor conv(const Operands& operands) {
    const std::vector<Window> windows = windowsOf(operands);
    const Sizes sizes = withSpatial(operands[0].sizes[0], operands[1].sizes[0], countsOf(windows));
    const std::vector<double> x = lessZeroPoint(operands, 0);
    const std::vector<double> weights = lessZeroPoint(operands, 1);
    std::vector<double> y = biased(operands, sizes);
    forEachTerm(operands[0].sizes, sizes, operands[1].sizes, operands.integer("group"), windows,
                [&](std::int64_t from, std::int64_t to, std::int64_t weight) {
                    y[to] += (from == outside ? 0 : x[from]) * weights[weight];
                });
    return tensorFromDoubles(operands.node.op == "ConvInteger" ? DType::Int32 : operands[0].dtype, sizes, y);
}

Tensor convTranspose(const Operands& operands) {
    std::vector<Window> windows = givenWindows(operands);
    const Sizes& given = operands[0].sizes;
    const std::string autoPad = autoPadOf(operands);
    const Sizes extra = operands.integers("output_padding", windows.size(), 0);
    Sizes plane = operands.integers("output_shape", windows.size(), 0);
    const bool hasShape = operands.node.attribute("output_shape") != nullptr;
    for (std::size_t axis = 0; axis < windows.size(); ++axis) {
        Window& window = windows[axis];
        const std::int64_t full = (given[axis + 2] - 1) * window.stride + window.extent() + extra[axis];
        if (hasShape || autoPad.starts_with("SAME")) {
            sharePadding(window, full - (hasShape ? plane[axis] : given[axis + 2] * window.stride), autoPad);
        }
        plane[axis] = full - window.before - window.after;
    }
    const std::int64_t groups = operands.integer("group");
    const Sizes sizes = withSpatial(given[0], elementCount(Sizes{operands[1].sizes[1], groups}), plane);
    const std::vector<double> x = toDoubles(operands[0]);
    const std::vector<double> weights = toDoubles(operands[1]);
    std::vector<double> y = biased(operands, sizes);
    forEachTerm(sizes, given, operands[1].sizes, groups, windows,
                [&](std::int64_t to, std::int64_t from, std::int64_t weight) {
                    if (to != outside) {
                        y[to] += x[from] * weights[weight];
                    }
                });
    return tensorFromDoubles(operands[0].dtype, sizes, y);
}

} // namespace graphloupe::own
