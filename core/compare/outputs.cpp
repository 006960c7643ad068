#include "core/compare/outputs.h"

#include "core/base/text.h"
#include "core/ir/elements.h"

#include <fmt/format.h>

#include <cmath>
#include <list>

namespace graphloupe {
namespace {

using FindingKind = OutputFinding::Kind;

void appendParts(const OutputPart& whole, std::vector<OutputPart>& parts) {
    const Datum& datum = whole.value;
    if (datum.isTensor() || datum.isNumber()) {
        parts.push_back(whole);
    }
    for (std::size_t index = 0; datum.hasItems() && index < datum.items().size(); ++index) {
        const Datum key =
            datum.is(Datum::Kind::Dict) ? datum.keys()[index] : Datum::ofInt(static_cast<std::int64_t>(index));
        const std::string name = whole.name + '.' + (key.is(Datum::Kind::String) ? key.text() : datumText(key));
        appendParts({whole.output, name, datum.items()[index]}, parts);
    }
}

/// Takes pairs out of two lists of parts, by one criterion after another.
struct PartPairing {
    using Parts = std::list<const OutputPart*>;

    void pairWhere(const auto& fits) {
        for (auto ofA = a.begin(); ofA != a.end();) {
            const auto ofB = std::ranges::find_if(b, [&](const OutputPart* part) { return fits(**ofA, *part); });
            if (ofB == b.end()) {
                ++ofA;
                continue;
            }
            pairs.emplace_back(*ofA, *ofB);
            ofA = a.erase(ofA);
            b.erase(ofB);
        }
    }

    Parts a;
    Parts b;
    std::vector<std::pair<const OutputPart*, const OutputPart*>> pairs;
};

bool hasSameName(const OutputPart& a, const OutputPart& b) {
    // Dumps number their values afresh, so a number says nothing.
    return a.name == b.name && a.name.find_first_not_of("0123456789.") != std::string::npos;
}

PartPairing pairParts(const std::vector<OutputPart>& a, const std::vector<OutputPart>& b, Tolerance tolerance,
                      std::span<const std::pair<ValueId, ValueId>> corrections) {
    PartPairing pairing;
    std::ranges::transform(a, std::back_inserter(pairing.a), [](const OutputPart& part) { return &part; });
    std::ranges::transform(b, std::back_inserter(pairing.b), [](const OutputPart& part) { return &part; });
    if (!corrections.empty()) {
        pairing.pairWhere([&](const OutputPart& x, const OutputPart& y) {
            return std::ranges::count(corrections, std::pair(x.output, y.output)) > 0;
        });
    }
    PartPairing byName = pairing;
    byName.pairWhere(hasSameName);
    // Where only some names agree and all positions are filled, the agreement may be an accident of renaming.
    if (byName.a.empty() || a.size() != b.size()) {
        pairing = std::move(byName);
    }
    // With outputs added or removed, a position says little.
    if (a.size() != b.size()) {
        pairing.pairWhere([&](const OutputPart& x, const OutputPart& y) {
            return measureError(x.value, y.value, tolerance).withinTolerance;
        });
    }
    pairing.pairWhere([](const OutputPart&, const OutputPart&) { return true; });
    return pairing;
}

OutputFinding finding(FindingKind kind, const OutputPart& part, std::string_view what) {
    return {kind, part.name, printable(fmt::format("output '{}' {}", part.name, what))};
}

} // namespace

double judgeOutput(const OutputPart& a, const OutputPart& b, Tolerance tolerance, const PartsAgree& agree,
                   std::vector<OutputFinding>& findings) {
    const Tensor ofA = asTensor(a.value).value();
    const Tensor ofB = asTensor(b.value).value();
    const std::string types = fmt::format("is {} in A, and {} in B", typeText(ofA.type()), typeText(ofB.type()));
    if (ofA.sizes != ofB.sizes) {
        findings.push_back(finding(FindingKind::OtherShape, a, types));
        return std::numeric_limits<double>::infinity();
    }
    if (ofA.dtype != ofB.dtype && a.value.isTensor() && b.value.isTensor()) {
        findings.push_back(finding(FindingKind::OtherDType, a, types));
    }
    const ErrorMeasures error = measureError(a.value, b.value, tolerance);
    if (!error.withinTolerance && !(agree && agree(a, b))) {
        findings.push_back(
            finding(FindingKind::OtherValues, a, fmt::format("differs by up to {:.3g}", error.maxAbsolute)));
    } else if (!a.isAlwaysEmpty && !showsAnything(a.value)) {
        findings.push_back(finding(FindingKind::NothingShown, a,
                                   ofA.elementCount() == 0 ? "is empty in both" : "is all NaN or infinite in both"));
    }
    return error.maxAbsolute;
}

std::vector<OutputPart> outputParts(const Model& model, std::span<const Datum> outputs) {
    std::vector<OutputPart> parts;
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        if (const ValueId id = model[model.entry].outputs.at(index)) {
            const bool isAlwaysEmpty = std::ranges::count(model[id].type.shape.value_or(Shape()), Dim{0}) > 0;
            appendParts({id, model[id].name, outputs[index], isAlwaysEmpty}, parts);
        }
    }
    return parts;
}

bool showsAnything(const Datum& value) {
    constexpr std::int64_t pieceSize = 1 << 12;
    const Tensor tensor = asTensor(value).value();
    const std::int64_t count = tensor.elementCount();
    if (!isFloat(tensor.dtype) && !isComplex(tensor.dtype)) {
        return count > 0;
    }
    for (std::int64_t first = 0; first < count; first += pieceSize) {
        const std::vector<double> piece = toDoubles(tensor.loadedRange(first, std::min(pieceSize, count - first)));
        if (std::ranges::any_of(piece, [](double number) { return std::isfinite(number); })) {
            return true;
        }
    }
    return false;
}

std::vector<OutputFinding> compareOutputs(const std::vector<OutputPart>& a, const std::vector<OutputPart>& b,
                                          Tolerance tolerance, std::span<const std::pair<ValueId, ValueId>> corrections,
                                          const PartsAgree& agree) {
    PartPairing pairing = pairParts(a, b, tolerance, corrections);
    // The user may say that a value has no partner.
    std::erase_if(pairing.pairs, [&](const auto& pair) {
        return std::ranges::count(corrections, std::pair(ValueId(), pair.second->output)) > 0;
    });
    std::vector<OutputFinding> findings;
    for (const OutputPart* part : pairing.a) {
        findings.push_back(finding(FindingKind::Missing, *part, "of A is missing from B"));
    }
    for (const auto& [ofA, ofB] : pairing.pairs) {
        judgeOutput(*ofA, *ofB, tolerance, agree, findings);
    }
    for (const OutputPart* part : pairing.b) {
        findings.push_back(finding(FindingKind::Extra, *part, "is only in B"));
    }
    if (pairing.a.empty() &&
        std::ranges::all_of(pairing.pairs, [](const auto& pair) { return pair.first->isAlwaysEmpty; })) {
        findings.push_back({FindingKind::NothingShown, {}, "no output holds a number"});
    }
    return findings;
}

} // namespace graphloupe
