#include "core/compare/fault.h"

#include "core/compare/tensor_pieces.h"

#include <cmath>

namespace graphloupe {
namespace {

using FaultKind = Fault::Kind;

// A spread is about twice the real rounding error, so these allow three times that error, and six times its peak.
constexpr double timesSpread = 1.5;
constexpr double timesLargestSpread = 3;
// Calibration clips a few values on purpose, and leaves room. Neither is a fault until it costs this share of the norm.
constexpr double harmfulShare = 0.1;
// And until the values are this share of the range beyond it, or else use no more than this share of it.
constexpr double harmfulOvershoot = 0.2;
constexpr double wastefulSpan = 0.125;
// Fewer values may lie close together by chance.
constexpr double fewestToShowSpan = 8;
// After a softmax, a mask that was clipped to this still hides what it should.
constexpr double weakestMask = -8;

double meanSquare(const Spread& spread) {
    return spread.count > 0 ? spread.squares / static_cast<double>(spread.count) : 0;
}

/// Least squares of the actual values over the expected ones.
struct LineFit {
    double count = 0, sumX = 0, sumY = 0, squaresX = 0, squaresY = 0, products = 0;

    void add(double x, double y) {
        count += 1;
        sumX += x;
        sumY += y;
        squaresX += x * x;
        squaresY += y * y;
        products += x * y;
    }

    /// A factor or an offset, where one explains most of the error.
    Fault explanation() const {
        const double error = squaresX + squaresY - 2 * products;
        if (count < 4 || squaresX == 0) {
            return {FaultKind::Values};
        }
        const double afterFactor = squaresY - products * products / squaresX;
        const double afterOffset = error - (sumY - sumX) * (sumY - sumX) / count;
        if (afterOffset < std::min(afterFactor, error / 10)) {
            return {FaultKind::WrongZeroPoint, (sumY - sumX) / count};
        }
        return afterFactor < std::min(error, squaresY) / 4 ? Fault{FaultKind::WrongScale, products / squaresX}
                                                           : Fault{FaultKind::Values};
    }
};

class OwnErrorMeter {
public:
    OwnErrorMeter(const NodeResults& results, Tolerance floor)
        : results_(results), codes_(results.ofActual), floor_(floor) {}

    OwnError measure() && {
        const std::vector<Tensor> references = realTensorsIn(results_.reference);
        const std::vector<Tensor> expected = realTensorsIn(results_.expected);
        const std::vector<Tensor> actual = realTensorsIn(results_.actual);
        const auto counts = &Tensor::elementCount;
        if (!std::ranges::equal(references, actual, {}, counts, counts) ||
            !std::ranges::equal(expected, actual, {}, counts, counts)) {
            return {.fault = {FaultKind::Shape}, .isCertain = true};
        }
        for (std::size_t i = 0; i < actual.size(); ++i) {
            const bool isExact = !isFloat(expected[i].dtype) && !isFloat(actual[i].dtype);
            relative_ = isExact ? 0 : std::max(floor_.relative, results_.ofExpected.relativeStep + codes_.relativeStep);
            typical_ = medianMagnitude(references[i], floor_.maskLevel);
            forEachElement(std::array{references[i], expected[i], actual[i]},
                           [this](double reference, double wanted, double got) { add(reference, wanted, got); });
        }
        if (!own_.isCertain) {
            nameFault();
        }
        return own_;
    }

private:
    void add(double reference, double expected, double actual) {
        const bool isClippedMask =
            reference <= floor_.maskLevel && actual <= std::min(codes_.lowest + codes_.step, weakestMask);
        if (isClippedMask || floor_.isMasked(reference, actual)) {
            return;
        }
        const bool isInfiniteButClipped = std::isinf(expected) && std::isfinite(codes_.highest);
        if (!std::isfinite(actual) || (!std::isfinite(expected) && !isInfiniteButClipped)) {
            return addNonFinite(reference, expected, actual);
        }
        own_.carriesNonFinite |= !std::isfinite(reference);
        if (std::isfinite(reference)) {
            own_.largestReference = std::max(own_.largestReference, std::abs(reference));
        }
        const double held = std::clamp(expected, codes_.lowest, codes_.highest);
        const double error =
            std::abs(std::clamp(actual, results_.ofExpected.lowest, results_.ofExpected.highest) - held);
        const double rounding =
            floor_.absolute + relative_ * std::max(std::abs(held), typical_) + codes_.step + results_.ofExpected.step;
        const double excess = std::max(error - rounding, 0.0);
        own_.largest = std::max(own_.largest, std::abs(actual - expected));
        own_.rounding = std::max(own_.rounding, rounding);
        own_.excess = {own_.excess.squares + excess * excess, own_.excess.count + 1,
                       std::max(own_.excess.largest, excess)};
        signal_ += expected * expected;
        clipped_ += (expected - held) * (expected - held);
        rounded_ += error * error;
        lowest_ = std::min(lowest_, expected);
        highest_ = std::max(highest_, expected);
        if (held == expected && actual > codes_.lowest + codes_.step / 2 && actual < codes_.highest - codes_.step / 2) {
            fit_.add(expected, actual);
        }
    }

    void addNonFinite(double reference, double expected, double actual) {
        const auto isLikeActual = [&](double other) {
            return other == actual || (std::isnan(other) && std::isnan(actual));
        };
        if (isLikeActual(reference)) {
            return;
        }
        if (isLikeActual(expected)) {
            own_.carriesNonFinite = true;
            return;
        }
        own_.isCertain = true;
        own_.largest = std::numeric_limits<double>::infinity();
        // Some narrow floats have no infinity, and overflow to NaN.
        const bool overflows = std::isfinite(expected) && std::abs(expected) > 0.99 * codes_.largestFinite;
        if (overflows && std::abs(expected) > std::abs(own_.fault.found)) {
            own_.fault = {FaultKind::Overflow, expected, codes_.largestFinite};
        } else if (own_.fault.kind == FaultKind::None) {
            own_.fault = {FaultKind::Values};
        }
    }

    void nameFault() {
        const double width = codes_.highest - codes_.lowest;
        const double harm = harmfulShare * harmfulShare * signal_;
        const double above = highest_ - codes_.highest;
        const double below = codes_.lowest - lowest_;
        // Probabilities have the range from 0 to 1 whatever they are.
        const bool isUnitRange = codes_.lowest == 0 && std::abs(codes_.highest - 1) < 0.01;
        own_.isCertain = true;
        if (clipped_ >= harm && std::max(above, below) > harmfulOvershoot * width) {
            own_.fault = above > below ? Fault{FaultKind::Saturation, highest_, codes_.highest}
                                       : Fault{FaultKind::Saturation, lowest_, codes_.lowest};
        } else if (const double span = std::max(highest_, 0.0) - std::min(lowest_, 0.0);
                   std::isfinite(width) && !isUnitRange && own_.excess.largest == 0 && rounded_ > harm &&
                   span < wastefulSpan * width && static_cast<double>(own_.excess.count) >= fewestToShowSpan) {
            own_.fault = {FaultKind::CoarseScale, span / codes_.step, width / codes_.step};
        } else {
            own_.isCertain = false;
            own_.fault = results_.hasScales ? fit_.explanation() : Fault{FaultKind::Values};
        }
    }

    const NodeResults& results_;
    const Precision& codes_;
    Tolerance floor_;
    OwnError own_;
    LineFit fit_;
    // Of the tensor at hand.
    double relative_ = 0;
    double typical_ = 0;
    // Sums of squares.
    double signal_ = 0;
    double clipped_ = 0;
    double rounded_ = 0;
    // Of the expected values.
    double lowest_ = std::numeric_limits<double>::infinity();
    double highest_ = -std::numeric_limits<double>::infinity();
};

} // namespace

bool OwnError::isExplainedBy(const Spread& spread) const {
    return !isCertain && excess.largest <= timesLargestSpread * spread.largest &&
           meanSquare(excess) <= timesSpread * timesSpread * meanSquare(spread);
}

double OwnError::allowance(const Spread& spread) const {
    return rounding + timesLargestSpread * spread.largest;
}

OwnError measureOwnError(const NodeResults& results, Tolerance floor) {
    return OwnErrorMeter(results, floor).measure();
}

} // namespace graphloupe
