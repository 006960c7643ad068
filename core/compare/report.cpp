#include "core/compare/report.h"

#include "core/base/csv.h"
#include "core/base/text.h"
#include "core/formats/literal.h"
#include "core/formats/stored_tensors.h"
#include "core/ir/gaps.h"
#include "core/ir/lookup.h"

#include <nlohmann/json.hpp>

namespace graphloupe {
namespace {

using Json = nlohmann::json;

std::string producerLabel(const Model& model, ValueId value) {
    return model[value].producer ? nodeLabel(model, model[value].producer) : model[value].name;
}

std::string producerOperator(const Model& model, ValueId value) {
    return model[value].producer ? model[model[value].producer].op : "";
}

Json pairJson(const Model& a, const Model& b, const ValuePair& pair) {
    return {{"a", a[pair.a].name},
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
            {"snr_db", numberToJson(pair.error.snr)}};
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
        report["first_divergence"] = first ? pairJson(a, b, *first) : Json();
        report["runs"] = {{"a", outcomeJson(a, numbers->a)}, {"b", outcomeJson(b, numbers->b)}};
        numbers->diagnosis.value_or(BackEndDiagnosis()).addTo(report);
        Json& outputs = report["outputs"] = Json::array();
        for (const OutputFinding& finding : numbers->outputs) {
            outputs.push_back(findingJson(finding));
        }
        Json& pairs = report["pairs"] = Json::array();
        for (const ValuePair& pair : numbers->pairs) {
            pairs.push_back(pairJson(a, b, pair));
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
        "a,b,node,op,paired_by,doubtful,same_shape,within_tolerance,max_abs_error,max_rel_error,cosine,snr_db\n";
    for (const ValuePair& pair : numbers->pairs) {
        const ErrorMeasures& error = pair.error;
        text += fmt::format("{},{},{},{},{},{},{},{},{},{},{},{}\n", csvField(a[pair.a].name), csvField(b[pair.b].name),
                            csvField(producerLabel(b, pair.b)), csvField(producerOperator(b, pair.b)),
                            evidenceName(pair.evidence), pair.isDoubtful, error.comparable, error.withinTolerance,
                            error.maxAbsolute, error.maxRelative, error.cosine, error.snr);
    }
    return text;
}

} // namespace graphloupe
