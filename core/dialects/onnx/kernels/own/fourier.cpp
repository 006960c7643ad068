#include "core/base/error.h"
#include "core/dialects/onnx/kernels/own/kernels.h"
#include "core/dialects/onnx/kernels/own/positions.h"

#include <algorithm>
#include <bit>
#include <complex>
#include <numbers>

namespace graphloupe::own {
namespace {

using Signal = std::vector<std::complex<double>>;

/// The forward transform of one length, in O(n log n).
class Transform {
public:
    explicit Transform(std::int64_t length) {
        if (length < 1 || length > INT32_MAX) {
            fail("a transform cannot have the length {}", length);
        }
        const auto count = static_cast<std::size_t>(length);
        const std::size_t padded = std::has_single_bit(count) ? count : std::bit_ceil(2 * count - 1);
        for (std::size_t k = 0; k < padded / 2; ++k) {
            roots_.push_back(halfTurns(2 * k, padded));
        }
        if (padded == count) {
            return;
        }
        // Bluestein's algorithm: between two multiplications by a chirp, the transform is a convolution.
        filter_.resize(padded);
        for (std::size_t k = 0; k < count; ++k) {
            chirp_.push_back(halfTurns(k * k % (2 * count), count));
            filter_[k] = filter_[(padded - k) % padded] = std::conj(chirp_[k]) / static_cast<double>(padded);
        }
        byHalves(filter_);
    }

    void operator()(Signal& signal) const {
        if (chirp_.empty()) {
            byHalves(signal);
            return;
        }
        std::ranges::transform(signal, chirp_, signal.begin(), std::multiplies());
        signal.resize(filter_.size());
        byHalves(signal);
        // Between two conjugations, the forward transform is the inverse one.
        std::ranges::transform(signal, filter_, signal.begin(), [](auto x, auto y) { return std::conj(x * y); });
        byHalves(signal);
        signal.resize(chirp_.size());
        std::ranges::transform(signal, chirp_, signal.begin(), [](auto x, auto y) { return std::conj(x) * y; });
    }

private:
    static std::complex<double> halfTurns(std::size_t numerator, std::size_t denominator) {
        return std::polar(1.0, -std::numbers::pi * static_cast<double>(numerator) / static_cast<double>(denominator));
    }

    /// Cooley and Tukey's algorithm, for a length that is a power of two.
    void byHalves(Signal& signal) const {
        const std::size_t length = signal.size();
        for (std::size_t i = 1, reversed = 0; i < length; ++i) {
            std::size_t bit = length / 2;
            for (; (reversed & bit) != 0; bit /= 2) {
                reversed ^= bit;
            }
            reversed ^= bit;
            if (i < reversed) {
                std::swap(signal[i], signal[reversed]);
            }
        }
        for (std::size_t half = 1, step = length / 2; half < length; half *= 2, step /= 2) {
            for (std::size_t first = 0; first < length; first += 2 * half) {
                for (std::size_t k = 0; k < half; ++k) {
                    const std::complex<double> turned = signal[first + k + half] * roots_[k * step];
                    signal[first + k + half] = signal[first + k] - turned;
                    signal[first + k] += turned;
                }
            }
        }
    }

    Signal roots_;
    Signal chirp_;
    Signal filter_;
};

/// Of a tensor whose last axis holds a real part, or a real and an imaginary one.
Signal complexNumbers(const Tensor& tensor) {
    if (tensor.sizes.size() < 2 || tensor.sizes.back() < 1 || tensor.sizes.back() > 2) {
        fail("a signal must end in an axis of 1 or 2, but has the shape {}", sizesText(tensor.sizes));
    }
    const std::vector<double> parts = toDoubles(tensor);
    const std::size_t width = tensor.sizes.back();
    Signal signal;
    for (std::size_t i = 0; i < parts.size(); i += width) {
        signal.emplace_back(parts[i], width == 2 ? parts[i + 1] : 0);
    }
    return signal;
}

Tensor tensorOfSignal(DType dtype, Sizes sizes, const Signal& signal, bool isReal) {
    std::vector<double> parts;
    for (const std::complex<double>& number : signal) {
        parts.push_back(number.real());
        if (!isReal) {
            parts.push_back(number.imag());
        }
    }
    sizes.push_back(isReal ? 1 : 2);
    return tensorFromDoubles(dtype, std::move(sizes), parts);
}

} // namespace

Tensor dft(const Operands& operands) {
    const Tensor& x = operands[0];
    const Signal input = complexNumbers(x);
    const bool inverse = operands.integer("inverse") != 0;
    const bool onesided = operands.integer("onesided") != 0;
    const std::int64_t givenAxis = operands.has(2)       ? operands.scalar(2)
                                   : operands.opset < 20 ? operands.integer("axis")
                                                         : -2;
    const auto axis = static_cast<std::int64_t>(axisOf(givenAxis, x.sizes.size()));
    Sizes sizes(x.sizes.begin(), x.sizes.end() - 1);
    const Lanes from(sizes, {axis});
    if (onesided && x.sizes.back() != (inverse ? 2 : 1)) {
        fail("a one-sided transform takes a real signal, and its inverse a complex one");
    }
    const bool givesReal = onesided && inverse;
    const std::int64_t length = operands.has(1) ? operands.scalar(1) : givesReal ? 2 * (sizes[axis] - 1) : sizes[axis];
    const Transform transform(length);
    sizes[axis] = onesided && !inverse ? length / 2 + 1 : length;
    const Lanes to(sizes, {axis});
    Signal output(elementCount(sizes));
    for (std::size_t i = 0; i < from.starts.size(); ++i) {
        Signal lane = from.read(input, from.starts[i]);
        lane.resize(length);
        for (std::int64_t k = length / 2 + 1; givesReal && k < length; ++k) {
            lane[k] = std::conj(lane[length - k]);
        }
        transform(lane);
        if (inverse) {
            std::reverse(lane.begin() + 1, lane.end());
            std::ranges::transform(lane, lane.begin(), [&](auto z) { return z / static_cast<double>(length); });
        }
        to.write(output, to.starts[i], lane);
    }
    return tensorOfSignal(x.dtype, sizes, output, givesReal);
}

Tensor stft(const Operands& operands) {
    Tensor x = operands[0];
    if (x.sizes.size() == 2) {
        // Exporters leave out the last axis of a real signal.
        x.sizes.push_back(1);
    }
    const Signal input = complexNumbers(x);
    const std::int64_t step = operands.scalar(1);
    const std::int64_t length = operands.has(3)   ? operands.scalar(3)
                                : operands.has(2) ? operands[2].elementCount()
                                                  : x.sizes[1];
    if (x.sizes.size() != 3 || step < 1 || length > x.sizes[1]) {
        fail("frames of {} in steps of {} do not fit a signal of shape {}", length, step, sizesText(x.sizes));
    }
    const Transform transform(length);
    const std::vector<double> window = operands.has(2) ? toDoubles(operands[2]) : std::vector<double>(length, 1);
    if (std::ssize(window) != length) {
        fail("a window of {} does not fit frames of {}", window.size(), length);
    }
    const std::int64_t frames = (x.sizes[1] - length) / step + 1;
    const std::int64_t bins = operands.integer("onesided") != 0 ? length / 2 + 1 : length;
    Signal output;
    for (std::int64_t i = 0; i < x.sizes[0] * frames; ++i) {
        const auto first = input.begin() + i / frames * x.sizes[1] + i % frames * step;
        Signal frame(length);
        std::transform(first, first + length, window.begin(), frame.begin(), std::multiplies());
        transform(frame);
        output.insert(output.end(), frame.begin(), frame.begin() + bins);
    }
    return tensorOfSignal(x.dtype, {x.sizes[0], frames, bins}, output, false);
}

} // namespace graphloupe::own
