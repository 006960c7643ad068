#include "core/compare/occurrences.h"

#include <unordered_map>

namespace graphloupe {

std::vector<ValuePair> atEachOccurrence(const RunPair& runs, const std::vector<ValuePair>& pairs) {
    std::vector<ValuePair> all;
    for (ValuePair pair : pairs) {
        const std::span<const Occurrence> ofA = runs.a.values.occurrencesOf(pair.a);
        const std::span<const Occurrence> ofB = runs.b.values.occurrencesOf(pair.b);
        const std::size_t before = all.size();
        for (const Occurrence& occurrence : ofA.size() > 1 && ofB.size() > 1 ? ofB : ofB.first(0)) {
            ValuePair then = pair;
            then.ordinalInA = occurrence.ordinal;
            then.inB = occurrence;
            if (const auto numbers = runs.numbersOf(then)) {
                then.error = measureError(numbers->first, numbers->second, runs.tolerance);
                all.push_back(then);
            }
        }
        if (all.size() == before) {
            if (pair.inB.ordinal < 0) {
                // What no node computes is an output that merely passes an input on.
                pair.inB = ofB.empty() ? Occurrence{.ordinal = -1, .time = UINT64_MAX} : ofB.back();
                pair.ordinalInA = ofA.empty() ? -1 : ofA.back().ordinal;
            }
            all.push_back(pair);
        }
    }
    std::ranges::stable_sort(all, {}, [](const ValuePair& pair) { return pair.inB.time; });
    return all;
}

std::vector<ValuePair> oncePerValue(const std::vector<ValuePair>& occurrences) {
    struct Choice {
        std::size_t shown = 0;
        std::size_t place = 0;
        std::uint32_t count = 0;
    };
    std::unordered_map<ValueId, Choice> choices;
    for (std::size_t i = 0; i < occurrences.size(); ++i) {
        Choice& choice = choices.try_emplace(occurrences[i].b, i, i).first->second;
        const ErrorMeasures& error = occurrences[i].error;
        if (const ErrorMeasures& shown = occurrences[choice.shown].error; shown.withinTolerance) {
            choice.shown = !error.withinTolerance || error.snr < shown.snr ? i : choice.shown;
            choice.place = i;
        }
        ++choice.count;
    }
    std::vector<ValuePair> pairs;
    for (std::size_t i = 0; i < occurrences.size(); ++i) {
        if (const Choice& choice = choices[occurrences[i].b]; choice.place == i) {
            pairs.push_back(occurrences[choice.shown]);
            pairs.back().timesCompared = choice.count;
        }
    }
    return pairs;
}

std::vector<ValuePair> withSidesSwapped(std::vector<ValuePair> pairs) {
    for (ValuePair& pair : pairs) {
        std::swap(pair.a, pair.b);
        std::swap(pair.ordinalInA, pair.inB.ordinal);
    }
    return pairs;
}

} // namespace graphloupe
