#include "core/run/input_sizes.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/ranges.h>

#include <ranges>
#include <set>

namespace graphloupe {
namespace {

/// A size of a given input, and what the model declares for it.
struct GivenSize {
    std::string formula;
    std::int64_t size = 0;
    ValueId input;
};

std::vector<GivenSize> givenSizes(const Model& model, const RunSetup& setup) {
    std::vector<GivenSize> given;
    for (const ValueId input : model[model.entry].inputs) {
        const Datum* datum = givenInput(model, input, setup);
        const auto generator = setup.generators.find(model[input].name);
        const Sizes sizes = datum && datum->isTensor()             ? datum->tensor().sizes
                            : datum && datum->is(Datum::Kind::Int) ? Sizes{datum->asInt()}
                            : generator != setup.generators.end()  ? generator->second.sizes.value_or(Sizes())
                                                                   : Sizes();
        const std::vector<std::string> formulas = formulasIn(model[input].type);
        for (std::size_t axis = 0; sizes.size() == formulas.size() && axis < sizes.size(); ++axis) {
            if (!formulas[axis].empty()) {
                given.push_back({formulas[axis], sizes[axis], input});
            }
        }
    }
    // Plain symbols first, since a formula may hold for several sizes of its own.
    std::ranges::stable_partition(
        given, [](const GivenSize& each) { return symbolsIn(each.formula) == std::vector{each.formula}; });
    return given;
}

/// Empty where there is none.
std::string brokenRule(const Model& model, const SymbolSizes& sizes) {
    for (const DimensionRange& range : model.inputRules.ranges) {
        const std::optional<std::int64_t> size = evaluateSize(range.symbol, sizes);
        if (size && (*size < range.lowest || (range.highest >= 0 && *size > range.highest))) {
            return rangeText(range);
        }
    }
    const std::vector<std::string>& conditions = model.inputRules.conditions;
    const auto broken = std::ranges::find_if(
        conditions, [&](const std::string& condition) { return evaluateSize(condition, sizes) == 0; });
    return broken == conditions.end() ? "" : *broken;
}

std::string sizesOfSymbolsIn(const std::string& formula, const SymbolSizes& sizes) {
    std::vector<std::string> texts;
    for (const std::string& symbol : symbolsIn(formula)) {
        if (sizes.contains(symbol)) {
            texts.push_back(fmt::format("{} is {}", symbol, sizes.at(symbol)));
        }
    }
    return printable(fmt::to_string(fmt::join(texts, " and ")));
}

/// Sizes of 0 and 1 broadcast and are squeezed, so a model is made for, and tried at, larger ones.
constexpr std::int64_t smallestPlainSize = 2;

std::int64_t usualSize(const Model& model, const std::string& symbol) {
    const std::vector<DimensionRange>& ranges = model.inputRules.ranges;
    const auto range = std::ranges::find(ranges, symbol, &DimensionRange::symbol);
    if (range != ranges.end() && range->usual >= 0) {
        return range->usual;
    }
    const std::int64_t size =
        std::max(smallestPlainSize, range == ranges.end() ? defaultDimension(symbol) : range->lowest);
    return range != ranges.end() && range->highest >= 0 ? std::min(size, range->highest) : size;
}

} // namespace

std::vector<std::string> inputSymbols(const Model& model) {
    std::vector<std::string> symbols;
    std::set<std::string> formulas;
    for (const ValueId input : model[model.entry].inputs) {
        for (const std::string& formula : formulasIn(model[input].type)) {
            for (std::string& symbol :
                 formulas.insert(formula).second ? symbolsIn(formula) : std::vector<std::string>()) {
                if (std::ranges::count(symbols, symbol) == 0) {
                    symbols.push_back(std::move(symbol));
                }
            }
        }
    }
    return symbols;
}

SymbolSizes symbolSizes(const Model& model, const RunSetup& setup) {
    SymbolSizes sizes;
    const std::vector<GivenSize> given = givenSizes(model, setup);
    for (const GivenSize& each : given) {
        solveForSymbol(each.formula, each.size, sizes);
    }
    for (const GivenSize& each : given) {
        const bool hasOneSymbol = symbolsIn(each.formula).size() == 1;
        const std::optional<std::int64_t> declared = evaluateSize(each.formula, sizes);
        if (declared ? declared != each.size : hasOneSymbol) {
            fail("input '{}' is declared as {}, but is given with {} for {}{}{}", printable(model[each.input].name),
                 typeText(model[each.input].type), each.size, printable(each.formula), declared ? ", where " : "",
                 sizesOfSymbolsIn(each.formula, sizes));
        }
    }
    for (const std::string& symbol : inputSymbols(model)) {
        sizes.try_emplace(symbol, setup.dims.contains(symbol) ? setup.dims.at(symbol) : usualSize(model, symbol));
    }
    if (const std::string rule = brokenRule(model, sizes); !rule.empty()) {
        fail("the model was made for inputs with {}, but {}", printable(rule), sizesOfSymbolsIn(rule, sizes));
    }
    return sizes;
}

void requireAllowedSizes(const Model& model, const RunSetup& setup) {
    if (!model.inputRules.ranges.empty()) {
        symbolSizes(model, setup);
    }
}

SymbolSizes withOtherSize(const Model& model, SymbolSizes sizes, const std::string& symbol) {
    constexpr std::int64_t farthest = 256;
    const std::int64_t usual = sizes.at(symbol);
    for (std::int64_t distance = 1; distance <= farthest; ++distance) {
        for (const std::int64_t candidate : {usual + distance, usual - distance}) {
            SymbolSizes other = sizes;
            other[symbol] = candidate;
            if (candidate >= smallestPlainSize && std::ranges::count(other | std::views::values, candidate) == 1 &&
                brokenRule(model, other).empty()) {
                return other;
            }
        }
    }
    return sizes;
}

const Tensor* sampleOf(const Model& model, ValueId input) {
    const auto& samples = model.inputRules.samples;
    const auto found = std::ranges::find(samples, input, [](const auto& sample) { return sample.first; });
    const Tensor* sample = found == samples.end() ? nullptr : &found->second.tensor();
    const Type& type = model[input].type;
    return sample && sample->dtype == type.dtype && type.shape && type.shape->size() == sample->sizes.size() ? sample
                                                                                                             : nullptr;
}

bool takesSample(const Model& model, ValueId input, const RunSetup& setup) {
    const Tensor* sample =
        setup.seed == 0 && !setup.generators.contains(model[input].name) ? sampleOf(model, input) : nullptr;
    if (!sample) {
        return false;
    }
    const SymbolSizes sizes = symbolSizes(model, setup);
    return std::ranges::equal(*model[input].type.shape, sample->sizes, [&](const Dim& dim, std::int64_t size) {
        return (dim.isFixed() ? dim.size : evaluateSize(dim.symbol, sizes)) == size;
    });
}

} // namespace graphloupe
