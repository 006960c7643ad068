#include "core/base/error.h"
#include "core/dialects/onnx/kernels/own/kernels.h"
#include "core/dialects/onnx/kernels/own/positions.h"
#include "core/dialects/onnx/kernels/own/resize.h"

#include <algorithm>
#include <cmath>

namespace graphloupe::own {
namespace {

/// A position in a plane, and its weight.
using Sample = std::pair<std::int64_t, double>;

class Sampler {
public:
    explicit Sampler(const Operands& operands)
        : mode_(operands.choice("mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"})),
          padding_(operands.choice("padding_mode", {"zeros", "border", "reflection"})),
          margin_(operands.integer("align_corners") != 0 ? 0 : 0.5) {}

    /// `samples`, each spread over its neighbours along one more axis. `coordinate` spans that from -1 to 1.
    std::vector<Sample> spread(const std::vector<Sample>& samples, double coordinate, std::int64_t length) const {
        const auto last = static_cast<double>(length - 1);
        const double place = (coordinate + 1) / 2 * (last + 2 * margin_) - margin_;
        const bool isCubic = mode_.ends_with("cubic");
        const int count = isCubic ? 4 : mode_ == "nearest" ? 1 : 2;
        const double first = count == 1 ? std::nearbyint(padded(place, last)) : std::floor(place) - (isCubic ? 1 : 0);
        std::vector<Sample> finer;
        for (int i = 0; i < count; ++i) {
            const double distance = std::abs(first + i - place);
            const double weight = count == 1 ? 1 : isCubic ? cubicWeight(distance, -0.75) : 1 - distance;
            const double index = padded(first + i, last);
            for (const auto& [position, earlier] : samples) {
                const bool isInside = position != outside && index >= 0 && index <= last;
                finer.emplace_back(isInside ? position * length + static_cast<std::int64_t>(index) : outside,
                                   earlier * weight);
            }
        }
        return finer;
    }

private:
    /// The place in the input that padding repeats there. Zeros leave it outside.
    double padded(double place, double last) const {
        const double span = last + 2 * margin_;
        if (padding_ == "reflection" && span > 0) {
            place = span - std::abs(span - std::fmod(std::abs(place + margin_), 2 * span)) - margin_;
        }
        return padding_ == "zeros" ? place : std::clamp(place, 0.0, std::max(last, 0.0));
    }

    std::string mode_;
    std::string padding_;
    /// How far the coordinates -1 and 1 lie beyond the centres of the outermost elements.
    double margin_;
};

} // namespace

Tensor gridSample(const Operands& operands) {
    const Sizes& given = operands[0].sizes;
    const Sizes& gridSizes = operands[1].sizes;
    const std::int64_t rank = std::ssize(given) - 2;
    if (rank < 1 || gridSizes.size() != given.size() || gridSizes[0] != given[0] || gridSizes.back() != rank) {
        fail("a grid of shape {} does not fit an input of shape {}", sizesText(gridSizes), sizesText(given));
    }
    Sizes sizes(gridSizes.begin(), gridSizes.end() - 1);
    const std::int64_t places = elementCount(std::span(sizes).subspan(1));
    const std::int64_t area = elementCount(std::span(given).subspan(2));
    const std::int64_t channels = given[1];
    sizes.insert(sizes.begin() + 1, channels);
    const Sampler sampler(operands);
    const std::vector<double> x = toDoubles(operands[0]);
    const std::vector<double> grid = toDoubles(operands[1]);
    std::vector<double> y(elementCount(sizes));
    for (std::int64_t point = 0; point < given[0] * places; ++point) {
        std::vector<Sample> samples{{0, 1}};
        for (std::int64_t axis = 0; axis < rank; ++axis) {
            // The grid names the innermost axis first.
            samples = sampler.spread(samples, grid[point * rank + rank - 1 - axis], given[axis + 2]);
        }
        for (std::int64_t channel = 0; channel < channels; ++channel) {
            const std::int64_t plane = point / places * channels + channel;
            for (const auto& [position, weight] : samples) {
                y[plane * places + point % places] += weight * (position == outside ? 0 : x[plane * area + position]);
            }
        }
    }
    return tensorFromDoubles(operands[0].dtype, sizes, y);
}

} // namespace graphloupe::own
