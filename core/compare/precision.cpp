#include "core/compare/precision.h"

#include "core/base/error.h"
#include "core/ir/elements.h"

#include <cmath>

namespace graphloupe {
namespace {

constexpr double largestFloat16 = 65504;
constexpr double practicallyInfinite = 1e30;

/// The negative number nearest to 0 that is below `limit`. A mask shows itself at one of its ends.
double highestBelow(const Datum& datum, double limit) {
    constexpr std::int64_t lookedAt = 512;
    double highest = std::numeric_limits<double>::quiet_NaN();
    const std::optional<Tensor> tensor = asTensor(datum);
    if (!tensor || !isFloat(tensor->dtype) || tensor->isMissing()) {
        return highest;
    }
    const std::int64_t count = tensor->elementCount();
    std::vector<double> numbers(std::min(count, lookedAt));
    for (const std::int64_t first : {std::int64_t{0}, count - std::ssize(numbers)}) {
        readDoubles(*tensor, first, numbers);
        for (const double number : numbers) {
            highest = number < limit ? std::fmax(highest, number) : highest;
        }
    }
    return highest;
}

} // namespace

Precision precisionOf(DType dtype) {
    const auto format = [](int mantissaBits, int smallestPower, double largest) {
        return Precision{.step = std::ldexp(1, smallestPower),
                         .relativeStep = std::ldexp(1, -mantissaBits),
                         .largestFinite = largest};
    };
    switch (dtype) {
    case DType::Float16: return format(10, -24, largestFloat16);
    case DType::BFloat16: return format(7, -133, 0x1.FEp127);
    case DType::Float8E4M3FN: return format(3, -9, 448);
    case DType::Float8E4M3FNUZ: return format(3, -10, 240);
    case DType::Float8E5M2: return format(2, -16, 57344);
    case DType::Float8E5M2FNUZ: return format(2, -17, 57344);
    case DType::Float4E2M1: return format(1, -1, 6);
    default: return {};
    }
}

bool isNarrowFloat(DType dtype) {
    return precisionOf(dtype).relativeStep > 0;
}

Precision precisionOfCodes(DType dtype) {
    if (!isInteger(dtype)) {
        const Precision ofFloat = precisionOf(dtype);
        return {ofFloat.step, ofFloat.relativeStep, -ofFloat.largestFinite, ofFloat.largestFinite};
    }
    const double levels = std::ldexp(1, bitsPerElement(dtype));
    const double lowest = isSignedInteger(dtype) ? -levels / 2 : 0;
    return {.step = 1, .lowest = lowest, .highest = lowest + levels - 1};
}

double maskLevelOf(const Model& model, std::span<const Datum> inputs, bool isCoarse) {
    const double limit = isCoarse ? -largestFloat16 : -practicallyInfinite;
    double highest = std::numeric_limits<double>::quiet_NaN();
    const auto lookAt = [&](const Datum& datum) {
        try {
            highest = std::fmax(highest, highestBelow(datum, limit));
        } catch (const Error&) { // NOLINT(bugprone-empty-catch): the run reports a damaged weight, with its place
        }
    };
    std::ranges::for_each(inputs, lookAt);
    for (const GraphId graph : model.graphs()) {
        for (const ValueId constant : model[graph].constants) {
            lookAt(*model[constant].constant);
        }
        for (const NodeId node : model[graph].nodes) {
            for (const Attribute& attribute : model[node].attributes) {
                lookAt(attribute.value);
            }
        }
    }
    // Half of it, since scores are added to a mask.
    return std::isnan(highest) ? highest : std::max(highest / 2, -practicallyInfinite);
}

} // namespace graphloupe
