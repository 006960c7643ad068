#include "core/compare/content_index.h"

#include "core/ir/elements.h"

#include <algorithm>
#include <cmath>

namespace graphloupe {
namespace {

// Wide enough for float16 and for 8-bit quantisation.
constexpr double maxRelativeDistance = 0.05;

} // namespace

std::int64_t spreadPosition(std::int64_t index, std::int64_t count) {
    constexpr double goldenRatio = 0.6180339887498949;
    const double fraction = std::fmod(static_cast<double>(index + 1) * goldenRatio, 1);
    return static_cast<std::int64_t>(fraction * static_cast<double>(count));
}

std::optional<ContentIndex::Samples> ContentIndex::sample(const Datum& datum) {
    if (!datum.isTensor() || !isFloat(datum.tensor().dtype) || datum.tensor().elementCount() < 3) {
        return std::nullopt;
    }
    const Tensor& tensor = datum.tensor();
    Samples samples{};
    for (std::size_t i = 0; i < samples.size(); ++i) {
        readDoubles(tensor, spreadPosition(static_cast<std::int64_t>(i), tensor.elementCount()), {&samples[i], 1});
        samples[i] = std::isfinite(samples[i]) ? samples[i] : 0;
    }
    return std::ranges::min(samples) == std::ranges::max(samples) ? std::nullopt : std::optional(samples);
}

void ContentIndex::add(ValueId value, const Datum& datum) {
    if (const auto samples = sample(datum)) {
        byCount_[datum.tensor().elementCount()].emplace_back(value, *samples);
    }
}

ValueId ContentIndex::nearest(const Datum& datum) const {
    const auto wanted = sample(datum);
    const auto bucket = wanted ? byCount_.find(datum.tensor().elementCount()) : byCount_.end();
    if (bucket == byCount_.end()) {
        return {};
    }
    ValueId best;
    double limit = 0;
    for (const double number : *wanted) {
        limit += number * number * maxRelativeDistance * maxRelativeDistance;
    }
    for (const auto& [value, samples] : bucket->second) {
        double distance = 0;
        for (std::size_t i = 0; i < samples.size(); ++i) {
            distance += (samples[i] - (*wanted)[i]) * (samples[i] - (*wanted)[i]);
        }
        if (distance <= limit) {
            best = value;
            limit = distance;
        }
    }
    return best;
}

} // namespace graphloupe
