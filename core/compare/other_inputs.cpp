#include "core/compare/other_inputs.h"

#include "core/analysis/signature.h"

#include <fmt/format.h>

#include <ranges>
#include <set>

namespace graphloupe {
namespace {

constexpr std::int64_t enlargement = 3;

bool showsNothing(const OutputFinding& finding) {
    return finding.kind == OutputFinding::Kind::NothingShown;
}

bool takesFloats(const Type& type) {
    if (!type.items.empty()) {
        return std::ranges::all_of(type.items, takesFloats);
    }
    const bool isTensor = type.isTensor() || !type.isKnown();
    return type.kind == Type::Kind::Float || (isTensor && (type.dtype == DType::Unknown || isFloat(type.dtype)));
}

} // namespace

bool InputTrial::applyTo(RunSetup& setup, const Model& model, bool mayEnlarge) const {
    bool hasFloats = false;
    for (const ValueId input : requiredInputs(model)) {
        if (takesFloats(model[input].type) && !givenInput(model, input, setup)) {
            hasFloats |= setup.generators.try_emplace(model[input].name, floats).second;
        }
    }
    bool isEnlarged = false;
    for (const std::string& symbol : enlarges&& mayEnlarge ? symbolicDimensions(model) : std::vector<std::string>()) {
        isEnlarged |= setup.dims.try_emplace(symbol, defaultDimension(symbol) + enlargement).second;
    }
    return enlarges ? isEnlarged : hasFloats;
}

std::string InputTrial::text() const {
    return fmt::format("floats from {} to {}{}", floats.low, floats.high, enlarges ? ", and larger sizes" : "");
}

std::span<const InputTrial> inputTrials() {
    constexpr auto uniform = Generator::Kind::Uniform;
    static const std::vector<InputTrial> trials{{{uniform, 0.1, 0.9}},   {{uniform, 0.1, 0.9}, true},
                                                {{uniform, 1, 10}},      {{uniform, 100, 1000}},
                                                {{uniform, -0.9, -0.1}}, {{uniform, -1000, -100}}};
    return trials;
}

bool lacksOnlyEvidence(const std::vector<OutputFinding>& findings) {
    return std::ranges::any_of(findings, showsNothing) && std::ranges::none_of(findings, &OutputFinding::isDifference);
}

bool addEvidence(const std::vector<OutputFinding>& earlier, std::vector<OutputFinding>& later) {
    std::set<std::string> unshown;
    for (const OutputFinding& finding : earlier | std::views::filter(showsNothing)) {
        unshown.insert(finding.output);
    }
    std::erase_if(later, [&](const OutputFinding& finding) {
        return showsNothing(finding) && !unshown.contains(finding.output);
    });
    return std::ranges::count_if(later, showsNothing) < std::ranges::count_if(earlier, showsNothing);
}

} // namespace graphloupe
