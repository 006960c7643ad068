#include "core/compare/report.h"

#include "core/base/csv.h"
#include "core/base/text.h"
#include "core/formats/literal.h"
#include "core/formats/stored_tensors.h"
#include "core/ir/gaps.h"
#include "core/ir/lookup.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <cmath>

namespace graphloupe {
namespace {

using Json = nlohmann::json;

std::string producerLabel(const Model& model, ValueId value) {
    return model[value].producer ? nodeLabel(model, model[value].producer) : model[value].name;
}

std::string producerOperator(const Model& model, ValueId value) {
    return model[value].producer ? model[model[value].producer].op : "";
}

std::string_view causeName(Fault::Kind kind) {
    constexpr std::array names{"",
                               "values",
                               "shape",
                               "overflow",
                               "saturation",
                               "wrong-scale",
                               "wrong-scale",
                               "wrong-zero-point",
                               "lost-precision",
                               "inherited"};
    return names.at(static_cast<std::size_t>(kind));
}

Json pairJson(const ComparisonReport& report, const ValuePair& pair) {
    const Model& b = report.b;
    Json object{{"a", report.a[pair.a].name},
                {"b", b[pair.b].name},
                {"node", producerLabel(b, pair.b)},
                {"op", producerOperator(b, pair.b)},
                {"paired_by", evidenceName(pair.evidence)},
                {"doubtful", pair.isDoubtful},
                {"same_shape", pair.error.comparable},
                {"within_tolerance", pair.error.withinTolerance},
                {"max_abs_error", numberToJson(pair.error.maxAbsolute)},
                {"max_rel_error", numberToJson(pair.error.maxRelative)},
                {"cosine", numberToJson(pair.error.cosine)},
                {"snr_db", numberToJson(pair.error.snr)},
                {"cause", pair.diverges() ? Json(causeName(pair.fault.kind)) : Json()}};
    if (const std::string text = faultText(pair.fault); !text.empty()) {
        object["explanation"] = text;
    }
    if (!std::isnan(pair.allowance)) {
        object["own_error"] = numberToJson(pair.ownError);
        object["allowance"] = numberToJson(pair.allowance);
    }
    if (pair.timesCompared > 1) {
        object["times_compared"] = pair.timesCompared;
        object[pair.inB.iteration >= 0 ? "iteration" : "call"] =
            pair.inB.iteration >= 0 ? pair.inB.iteration : pair.inB.ordinal;
    }
    if (!report.numbers->samples.empty()) {
        object["sample"] = report.numbers->samples.at(pair.sample);
        object["diverging_samples"] = pair.divergingSamples;
        object["mean_snr_db"] = numberToJson(pair.meanSnr);
    }
    return object;
}

void addRanking(const ComparisonReport& report, const Ranking& ranking, Json& object) {
    Json& layers = object["ranking"] = Json::array();
    for (const LayerCost& layer : ranking.layers) {
        layers.push_back(pairJson(report, layer.pair));
        layers.back()["cost"] = numberToJson(layer.cost);
    }
    object["unranked"] = ranking.unranked;
}

Json findingJson(const OutputFinding& finding) {
    constexpr std::array kindNames{"missing", "shape", "values", "nothing-shown", "extra", "dtype"};
    return {{"output", finding.output},
            {"kind", kindNames.at(static_cast<std::size_t>(finding.kind))},
            {"message", finding.text}};
}

Json outcomeJson(const Model& model, const RunOutcome& outcome) {
    Json object{{"status", outcome.finished ? "finished" : "failed"},
                {"values", outcome.computedValues},
                {"unpaired", outcome.unpairedValues},
                {"made_up_weights", outcome.madeUpWeights}};
    if (!outcome.finished) {
        object["at"] = {{"node", outcome.node ? Json(nodeLabel(model, outcome.node)) : Json()},
                        {"op", outcome.node ? Json(model[outcome.node].op) : Json()},
                        {"message", outcome.message}};
    }
    return object;
}

} // namespace

std::string_view changeKindName(Change::Kind kind) {
    return kind == Change::Kind::Added ? "added" : kind == Change::Kind::Removed ? "removed" : "changed";
}

std::string errorText(const ErrorMeasures& error) {
    if (!error.comparable || error.isExact()) {
        return error.comparable ? "identical" : "the shapes differ";
    }
    return fmt::format("largest error {:.3g} (relative {:.3g}), cosine {:.6f}, SNR {:.1f} dB", error.maxAbsolute,
                       error.maxRelative, error.cosine, error.snr);
}

std::string faultText(const Fault& fault) {
    using enum Fault::Kind;
    switch (fault.kind) {
    case Overflow:
        return fmt::format("overflow: the values reach {:.3g}, and its dtype ends at {:.5g}", fault.found, fault.limit);
    case Saturation:
        return fmt::format("saturation: the values reach {:.3g}, and its scale and zero point end at {:.3g}",
                           fault.found, fault.limit);
    case CoarseScale:
        return fmt::format("wrong scale: it is so large that the values span {:.2g} of {:.0f} steps", fault.found,
                           fault.limit);
    case WrongScale: return fmt::format("wrong scale: the values are {:.3g} times what they should be", fault.found);
    case WrongZeroPoint: return fmt::format("wrong zero point or bias: all values are off by {:.3g}", fault.found);
    case LostPrecision: return "lost precision: the node is correct, but it amplifies the rounding errors before it";
    case Inherited: return "inherited from an earlier fault";
    default: return {};
    }
}

std::string ComparisonReport::occasionOf(const ValuePair& pair) const {
    std::vector<std::string> parts;
    if (pair.timesCompared > 1) {
        parts.push_back(pair.inB.iteration >= 0 ? fmt::format("in iteration {}", pair.inB.iteration)
                                                : fmt::format("in call {}", pair.inB.ordinal));
    }
    if (const std::vector<std::string>& samples = numbers->samples; !samples.empty()) {
        parts.push_back(pair.diverges()
                            ? fmt::format("in {} of {} samples, first in {}", pair.divergingSamples, samples.size(),
                                          samples.at(pair.sample))
                            : fmt::format("in the worst of {} samples, {}", samples.size(), samples.at(pair.sample)));
    }
    return printable(fmt::to_string(fmt::join(parts, ", ")));
}

std::string ComparisonReport::placeOf(const ValuePair& pair) const {
    const NodeId node = b[pair.b].producer;
    const std::string place = node ? fmt::format("{} ({})", nodeLabel(b, node), b[node].op) : b[pair.b].name;
    const std::string occasion = occasionOf(pair);
    return fmt::format("at {}{}{}", printable(place), occasion.empty() ? "" : ", ", occasion);
}

std::vector<std::string> ComparisonReport::failures() const {
    std::vector<std::string> sentences;
    const auto add = [&](std::string_view side, const Model& model, const RunOutcome& outcome) {
        if (!outcome.finished) {
            const std::string place =
                outcome.node ? fmt::format(" at {} ({})", nodeLabel(model, outcome.node), model[outcome.node].op) : "";
            sentences.push_back(printable(fmt::format("{} failed{}: {}", side, place, outcome.message)));
        }
    };
    if (numbers) {
        add("A", a, numbers->a);
        add("B", b, numbers->b);
    }
    return sentences;
}

std::vector<std::string> ComparisonReport::backEndNotes() const {
    if (numbers && numbers->recording) {
        return numbers->recording->notes;
    }
    return numbers && numbers->diagnosis ? numbers->diagnosis->sentences() : std::vector<std::string>();
}

std::vector<std::string> ComparisonReport::doubts() const {
    std::vector<std::string> sentences;
    const auto add = [&](std::string_view side, const Model& model, const RunOutcome* outcome) {
        const auto gap = std::ranges::find_if(model.diagnostics, &Diagnostic::marksGap);
        if (gap != model.diagnostics.end()) {
            sentences.push_back(fmt::format("{} was not read whole ({})", side, gapText(*gap)));
        }
        if (formatInfo(model.format).holdsWeights &&
            (outcome ? !outcome->madeUpWeights.empty() : hasMissingTensor(model))) {
            sentences.push_back(fmt::format("the data of some of {}'s weights is missing", side));
        }
    };
    add("A", a, numbers ? &numbers->a : nullptr);
    add("B", b, numbers ? &numbers->b : nullptr);
    if (numbers && numbers->recording) {
        std::ranges::copy(numbers->recording->doubts, std::back_inserter(sentences));
    }
    for (const OutputFinding& finding : numbers ? numbers->outputs : std::vector<OutputFinding>()) {
        if (finding.kind == OutputFinding::Kind::NothingShown) {
            sentences.push_back(finding.text);
        }
    }
    return sentences;
}

std::vector<std::string> ComparisonReport::outputNotes() const {
    std::vector<std::string> sentences;
    for (const OutputFinding& finding : numbers ? numbers->outputs : std::vector<OutputFinding>()) {
        if (finding.kind != OutputFinding::Kind::NothingShown) {
            sentences.push_back(finding.text);
        }
    }
    return sentences;
}

ComparisonReport::Verdict ComparisonReport::verdict() const {
    if (numbers ? numbers->showsDifference() : !changes.empty()) {
        return Verdict::Different;
    }
    return doubts().empty() ? Verdict::Same : Verdict::NothingShown;
}

std::string ComparisonReport::json() const {
    Json report{
        {"differs", differs()}, {"added", Json::array()}, {"removed", Json::array()}, {"changed", Json::array()}};
    constexpr std::array verdictNames{"same", "different", "nothing-shown"};
    report["verdict"] = verdictNames.at(static_cast<std::size_t>(verdict()));
    report["doubts"] = doubts();
    for (const Change& change : changes) {
        Json item{{"node", change.label}, {"op", change.op}, {"what", change.what}};
        if (change.nodeOfA && change.nodeOfB) {
            item["node_in_a"] = nodeLabel(a, change.nodeOfA);
        }
        report[changeKindName(change.kind)].push_back(std::move(item));
    }
    if (numbers) {
        const ValuePair* first = numbers->firstDivergence();
        report["first_divergence"] = first ? pairJson(*this, *first) : Json();
        report["runs"] = {{"a", outcomeJson(a, numbers->a)}, {"b", outcomeJson(b, numbers->b)}};
        numbers->diagnosis.value_or(BackEndDiagnosis()).addTo(report);
        if (numbers->recording) {
            numbers->recording->addTo(report, numbers->recording->isOfB ? a : b);
        }
        Json& outputs = report["outputs"] = Json::array();
        for (const OutputFinding& finding : numbers->outputs) {
            outputs.push_back(findingJson(finding));
        }
        Json& pairs = report["pairs"] = Json::array();
        for (const ValuePair& pair : numbers->pairs) {
            pairs.push_back(pairJson(*this, pair));
        }
        report["judged_by"] = numbers->isByPrecision ? "precision" : "tolerance";
        report["samples"] = std::max<std::size_t>(numbers->samples.size(), 1);
        if (numbers->ranking) {
            addRanking(*this, *numbers->ranking, report);
        }
    }
    return jsonText(report);
}

std::string ComparisonReport::csv() const {
    if (!numbers) {
        std::string text = "change,node,op,what\n";
        for (const Change& change : changes) {
            text += fmt::format("{},{},{},{}\n", changeKindName(change.kind), csvField(change.label),
                                csvField(change.op), csvField(change.what));
        }
        return text;
    }
    std::string text =
        "a,b,node,op,paired_by,doubtful,same_shape,within_tolerance,max_abs_error,max_rel_error,cosine,snr_db,"
        "cause,cost\n";
    std::map<std::pair<ValueId, ValueId>, std::string> costs;
    for (const LayerCost& layer : numbers->ranking ? numbers->ranking->layers : std::vector<LayerCost>()) {
        costs[{layer.pair.a, layer.pair.b}] = fmt::to_string(layer.cost);
    }
    for (const ValuePair& pair : numbers->pairs) {
        const ErrorMeasures& error = pair.error;
        text += fmt::format("{},{},{},{},{},{},{},{},{},{},{},{},{},{}\n", csvField(a[pair.a].name),
                            csvField(b[pair.b].name), csvField(producerLabel(b, pair.b)),
                            csvField(producerOperator(b, pair.b)), evidenceName(pair.evidence), pair.isDoubtful,
                            error.comparable, error.withinTolerance, error.maxAbsolute, error.maxRelative, error.cosine,
                            error.snr, causeName(pair.fault.kind), costs[{pair.a, pair.b}]);
    }
    return text;
}

} // namespace graphloupe
