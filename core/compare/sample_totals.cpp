#include "core/compare/sample_totals.h"

#include <fmt/format.h>

#include <cmath>

namespace graphloupe {
namespace {

bool tellsMore(const ValuePair& later, const ValuePair& earlier) {
    const auto weight = [](const ValuePair& pair) {
        return std::tuple(pair.diverges(), pair.diverges() && pair.fault.kind != Fault::Kind::Inherited,
                          !pair.isDoubtful, pair.diverges() ? 0 : -pair.error.snr);
    };
    return weight(later) > weight(earlier);
}

} // namespace

bool SampleTotals::add(std::string name, const NumericComparison& sample) {
    const auto index = static_cast<std::uint32_t>(total_.samples.size());
    // Where a pair stands depends on the iteration in which it diverges.
    const bool setsOrder = index == 0 || (sample.firstDivergence() && !firstDivergence());
    std::vector<Key> order;
    std::map<ValueId, int> counts;
    for (ValuePair pair : sample.pairs) {
        pair.sample = index;
        const Key key{pair.b, counts[pair.b]++};
        const auto [entry, isNew] = pairs_.try_emplace(key, pair);
        PairTotal& total = entry->second;
        total.shown = tellsMore(pair, total.shown) ? pair : total.shown;
        total.diverging += pair.diverges();
        total.noise += std::pow(10, -pair.error.snr / 10);
        ++total.count;
        if (isNew || setsOrder) {
            order.push_back(key);
        }
    }
    if (setsOrder) {
        std::erase_if(order_, [&](const Key& key) { return key.second < counts[key.first]; });
    }
    order_.insert(setsOrder ? order_.begin() : order_.end(), order.begin(), order.end());
    addOutputs(sample.outputs);
    if (sample.ranking) {
        addRanking(*sample.ranking);
    }
    total_.isByPrecision |= sample.isByPrecision;
    total_.a = sample.a;
    total_.b = sample.b;
    for (RunOutcome* outcome : {&total_.a, &total_.b}) {
        outcome->message += outcome->finished ? "" : fmt::format(" (in {})", name);
    }
    total_.samples.push_back(std::move(name));
    const std::optional<Key> first = firstDivergence();
    return index == 0 || (first && pairs_.at(*first).shown.sample == index);
}

/// An output shows nothing only if it does so in all samples.
void SampleTotals::addOutputs(const std::vector<OutputFinding>& findings) {
    const auto isAmong = [](const OutputFinding& finding, const std::vector<OutputFinding>& others) {
        return std::ranges::any_of(others, [&](const OutputFinding& other) {
            return other.kind == finding.kind && other.output == finding.output;
        });
    };
    std::erase_if(total_.outputs, [&](const OutputFinding& finding) {
        return finding.kind == OutputFinding::Kind::NothingShown && !isAmong(finding, findings);
    });
    for (const OutputFinding& finding : findings) {
        const bool counts = total_.samples.empty() || finding.kind != OutputFinding::Kind::NothingShown;
        if (counts && !isAmong(finding, total_.outputs)) {
            total_.outputs.push_back(finding);
        }
    }
}

void SampleTotals::addRanking(const Ranking& ranking) {
    total_.ranking = {.unranked = std::max(ranking.unranked, total_.ranking ? total_.ranking->unranked : 0)};
    for (const LayerCost& layer : ranking.layers) {
        costs_.try_emplace(layer.pair.a, layer.pair).first->second.cost += layer.cost * layer.cost;
    }
}

std::optional<SampleTotals::Key> SampleTotals::firstDivergence() const {
    const auto found = std::ranges::find_if(order_, [&](const Key& key) { return pairs_.at(key).shown.diverges(); });
    return found == order_.end() ? std::nullopt : std::optional(*found);
}

NumericComparison SampleTotals::result() && {
    for (const Key& key : order_) {
        const PairTotal& total = pairs_.at(key);
        ValuePair& pair = total_.pairs.emplace_back(total.shown);
        pair.divergingSamples = total.diverging;
        pair.meanSnr = -10 * std::log10(total.noise / total.count);
    }
    if (total_.ranking) {
        for (const auto& [value, layer] : costs_) {
            const auto summed = std::ranges::find(total_.pairs, layer.pair.b, &ValuePair::b);
            total_.ranking->layers.push_back({summed == total_.pairs.end() ? layer.pair : *summed,
                                              std::sqrt(layer.cost / static_cast<double>(total_.samples.size()))});
        }
        std::ranges::stable_sort(total_.ranking->layers, std::greater(), &LayerCost::cost);
    }
    return std::move(total_);
}

} // namespace graphloupe
