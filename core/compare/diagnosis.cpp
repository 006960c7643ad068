#include "core/compare/diagnosis.h"

#include "core/base/text.h"
#include "core/ir/lookup.h"

#include <QRegularExpression>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace graphloupe {
namespace {

std::string_view agreementName(Agreement agreement) {
    constexpr std::array names{"same", "different", "failed"};
    return names.at(static_cast<std::size_t>(agreement));
}

std::string levelsSentence(const BackEndDiagnosis& diagnosis) {
    const BackEndDiagnosis::Level& lowest = diagnosis.levels.front();
    const BackEndDiagnosis::Level& asked = diagnosis.levels.back();
    std::vector<std::string> results;
    for (const BackEndDiagnosis::Level& level : diagnosis.levels) {
        results.push_back(fmt::format("{} {}", level.backEnd, agreementName(level.agreement)));
    }
    std::string finding = "the optimisations are not the cause";
    if (diagnosis.blamesOptimizations()) {
        finding = asked.agreement == Agreement::Failed ? "the optimisations make the model fail"
                                                       : "the optimisations change the result";
    } else if (lowest.agreement > asked.agreement) {
        finding = lowest.agreement == Agreement::Failed
                      ? fmt::format("without the optimisations the model fails: {}", printable(lowest.message))
                      : "the result is right only with the optimisations";
    } else if (asked.agreement == Agreement::Same) {
        finding = "the optimisations do not change the result beyond the tolerance";
    }
    return fmt::format("{} ({})", finding, fmt::join(results, ", "));
}

} // namespace

std::string gistOfMessage(const std::string& message) {
    static const QRegularExpression particular(R"((?<!\S)\S*/\S*|\d+)");
    return QString::fromStdString(message).remove(particular).toStdString();
}

std::string curesText(const std::vector<std::vector<std::string>>& cures) {
    std::string text;
    for (const std::vector<std::string>& cure : cures) {
        const std::string names = fmt::to_string(fmt::join(cure, " and "));
        text += text.empty() ? fmt::format("disabling {} fixes it", names) : ", and so does disabling " + names;
    }
    return text;
}

std::vector<std::string> BackEndDiagnosis::sentences() const {
    std::vector<std::string> sentences;
    if (levels.size() > 1) {
        sentences.push_back(levelsSentence(*this));
    }
    if (isExcusedByPrecision) {
        sentences.emplace_back("rounding can explain the remaining error; give an rtol to search for its cause");
    }
    if (blamesOptimizations()) {
        sentences.push_back(cures.empty() ? "no optimiser that can be disabled fixes it" : curesText(cures));
    }
    const std::string& backEnd = levels.back().backEnd;
    if (beginning && !isAmongPairs) {
        const std::string place = fmt::format("{} ({})", nodeLabel(*model, node), (*model)[node].op);
        sentences.push_back(
            printable(value ? fmt::format("the first value that differs on {} is '{}', once the model includes {}",
                                          backEnd, (*model)[value].name, place)
                            : fmt::format("it fails on {} once the model includes {}", backEnd, place)));
    } else if (blamesModels) {
        sentences.push_back(
            fmt::format("the models differ, whatever runs them: compare them without {} to see where", backEnd));
    }
    return sentences;
}

void BackEndDiagnosis::addTo(nlohmann::json& report) const {
    using nlohmann::json;
    json& optimizers = report["optimizers"] = json::array();
    for (const std::vector<std::string>& cure : cures) {
        std::ranges::copy(cure, std::back_inserter(optimizers));
    }
    report["cures"] = cures;
    json& tried = report["levels"] = json::array();
    for (const Level& level : levels) {
        tried.push_back(
            {{"backend", level.backEnd}, {"result", agreementName(level.agreement)}, {"message", level.message}});
    }
    report["first_wrong"] = beginning ? json{{"node", nodeLabel(*model, node)},
                                             {"op", (*model)[node].op},
                                             {"value", value ? json((*model)[value].name) : json()}}
                                      : json();
}

} // namespace graphloupe
