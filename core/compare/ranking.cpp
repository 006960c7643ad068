#include "core/compare/ranking.h"

#include "core/compare/tensor_pieces.h"

#include <cmath>

namespace graphloupe {
namespace {

// Each takes a run of A.
constexpr std::size_t mostLayersRanked = 256;
// In decibels. Above this lies float32's own rounding.
constexpr double flawlessSnr = 110;

double shareOfSignal(double snr) {
    return std::isnan(snr) ? std::numeric_limits<double>::infinity() : std::pow(10, -snr / 20);
}

/// A value of A with all its forms in B.
struct RankedLayer {
    /// Of the form that brings the larger part of the error.
    ValuePair pair;
    /// Of its worst form.
    double ownError = 0;
};

std::vector<RankedLayer> flawedLayers(const Isolation& isolation, Tolerance tolerance) {
    std::vector<RankedLayer> layers;
    std::unordered_map<ValueId, std::size_t> positions;
    for (const ValuePair& pair : isolation.fedPairs()) {
        const std::optional<NodeResults> results = isolation.resultsWithRecodings(pair);
        if (!results || !results->actual.isTensor()) {
            continue;
        }
        const double error = shareOfSignal(measureError(results->expected, results->actual, tolerance).snr);
        if (error > shareOfSignal(flawlessSnr)) {
            const auto [position, isNew] = positions.try_emplace(pair.a, layers.size());
            RankedLayer& layer = isNew ? layers.emplace_back(pair) : layers[position->second];
            layer.pair = error * error > 2 * layer.ownError * layer.ownError ? pair : layer.pair;
            layer.ownError = std::max(layer.ownError, error);
        }
    }
    std::ranges::stable_sort(layers, std::greater(), &RankedLayer::ownError);
    return layers;
}

class CostMeter {
public:
    CostMeter(const ComparedRun& a, const Isolation& isolation, Tolerance tolerance)
        : a_(a), isolation_(isolation), tolerance_(tolerance), experiment_(a) {}

    double costOf(ValueId layer) {
        const RunNumbers& run = experiment_.run([this, layer](const OperandRead& read, const Datum& own) {
            const ValuePair* pair = isolation_.pairFeeding(read);
            return pair && pair->a == layer ? withOwnError(*pair, own) : std::nullopt;
        });
        double cost = 0;
        for (const ValueId output : a_.model()[a_.model().entry].outputs) {
            const std::optional<Datum> got = output ? run.values.fetch(output) : std::nullopt;
            const ValuePair* pair = output == layer ? isolation_.pairFeeding({.operand = {output, 0}}) : nullptr;
            const std::optional<Datum> flawed = pair && got ? withOwnError(*pair, *got) : got;
            if (const std::optional<StoredNumbers> wanted = a_.numbers().read({output})) {
                const double snr = flawed ? measureError(wanted->plain(), plain(output, *flawed), tolerance_).snr : NAN;
                cost = std::max(cost, shareOfSignal(snr));
            }
        }
        return cost;
    }

private:
    Datum plain(ValueId value, const Datum& stored) const {
        return StoredNumbers(stored, a_.numbers().forms[value.index], a_.numbers().values.fetch).plain();
    }

    std::optional<Datum> withOwnError(const ValuePair& pair, const Datum& own) const {
        const std::optional<NodeResults> results = isolation_.resultsWithRecodings(pair);
        const Datum before = plain(pair.a, own);
        if (!results || !before.isTensor() || !results->expected.isTensor() || !results->actual.isTensor()) {
            return std::nullopt;
        }
        const std::vector<double> expected = toDoubles(results->expected.tensor());
        const std::vector<double> actual = toDoubles(results->actual.tensor());
        if (std::ssize(actual) != before.tensor().elementCount() || actual.size() != expected.size()) {
            return std::nullopt;
        }
        const auto addError = [&](std::int64_t i, double number) {
            return actual[i] == expected[i] || tolerance_.isMasked(number, actual[i])
                       ? number
                       : number + actual[i] - expected[i];
        };
        return isolation_.asInA(pair, Datum::ofTensor(mapElements(before.tensor(), before.tensor().dtype, addError)));
    }

    const ComparedRun& a_;
    const Isolation& isolation_;
    Tolerance tolerance_;
    Experiment experiment_;
};

} // namespace

Ranking rankLayers(const ComparedRun& a, const Isolation& isolation, Tolerance tolerance, const ReportShare& report) {
    const std::vector<RankedLayer> layers = flawedLayers(isolation, tolerance);
    const std::size_t count = std::min(layers.size(), mostLayersRanked);
    Ranking ranking{.unranked = layers.size() - count};
    CostMeter meter(a, isolation, tolerance);
    for (std::size_t i = 0; i < count; ++i) {
        report(static_cast<double>(i) / static_cast<double>(count));
        ranking.layers.push_back({layers[i].pair, meter.costOf(layers[i].pair.a)});
    }
    std::ranges::stable_sort(ranking.layers, std::greater(), &LayerCost::cost);
    return ranking;
}

} // namespace graphloupe
