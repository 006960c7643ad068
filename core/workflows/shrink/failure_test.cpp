#include "core/workflows/shrink/failure_test.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compare/diagnose.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "core/run/blocking_run.h"

#include <QDir>
#include <QTemporaryDir>

#include <ranges>

namespace graphloupe {
namespace {

using SymptomKind = Symptom::Kind;

const BackEnd& backEndOf(const Symptom& symptom, const Model& model) {
    if (symptom.kind != SymptomKind::Differs) {
        return backEndFor(model, symptom.backEnd);
    }
    const BackEnd& reference = backEndFor(model, symptom.referenceBackEnd);
    const auto other = std::ranges::find_if(allBackEnds(), [&](const BackEnd& backEnd) {
        return &backEnd != &reference && !backEnd.isRecording && backEnd.appliesTo(model);
    });
    if (other == allBackEnds().end()) {
        fail("only the back end {} runs {}, so there is no other to compare it with", reference.name,
             formatInfo(model.format).title);
    }
    return symptom.backEnd.empty() ? *other : backEndFor(model, symptom.backEnd);
}

std::string nodeText(const Model& model, NodeId node) {
    return printable(fmt::format("node '{}' ({})", nodeLabel(model, node), model[node].op));
}

Failure failureOfRun(const Model& model, const BackEnd& backEnd, const RunOutcome& outcome) {
    const std::string place = outcome.node ? nodeText(model, outcome.node) : "";
    return {.text = fmt::format("it fails on {}{}{}: {}", backEnd.name, outcome.node ? " at " : "", place,
                                printable(outcome.message)),
            .cause = gistOfMessage(outcome.message),
            .place = place,
            .suspect = outcome.node};
}

/// NaN or Inf.
struct BadNumber {
    std::string_view name;
    std::int64_t Statistics::* count;

    bool isIn(const Datum& datum) const { return computeStatistics(datum).*count > 0; }
};

/// Follows a bad number back from an output, since one that never gets there, such as a mask's, is seldom the matter.
std::optional<Failure> badNumberInSteps(const TestCase& test, BadNumber bad, Progress& progress) {
    const Model& model = *test.model;
    BlockingRun run(test.model, test.setup, progress);
    if (run.resume().marks.empty()) {
        return std::nullopt;
    }
    const auto firstBad = [&](std::vector<ValueId> values, bool ofResults) {
        std::erase_if(values, [&](ValueId value) { return !value || isComputed(model, value) != ofResults; });
        const std::vector<ValueSummary> summaries = run.summarize(values);
        const auto found = std::ranges::find_if(
            summaries, [&](const ValueSummary& summary) { return summary.statistics.*bad.count > 0; });
        return found == summaries.end() ? ValueId() : values[found - summaries.begin()];
    };
    ValueId value = firstBad(model[model.entry].outputs, true);
    if (!value) {
        std::vector<ValueId> results;
        for (const NodeId node : executionOrder(model, model.entry).sorted) {
            std::ranges::copy(model[node].outputs, std::back_inserter(results));
        }
        value = firstBad(results, true);
    }
    if (!value) {
        return std::nullopt;
    }
    while (const ValueId earlier = firstBad(dependencies(model, model[value].producer), true)) {
        value = earlier;
    }
    const NodeId node = model[value].producer;
    const ValueId given = firstBad(dependencies(model, node), false);
    const std::string cause = given ? fmt::format("passes on the {} of '{}'", bad.name, printable(model[given].name))
                                    : fmt::format("makes {}", bad.name);
    const bool runsGraphs = model[node].callee || !subgraphs(model, node).empty();
    return Failure{.text = nodeText(model, node) + ' ' + cause,
                   .cause = cause,
                   .place = runsGraphs ? "" : nodeText(model, node),
                   .suspect = node};
}

std::optional<Failure> badNumberInOutputs(const TestCase& test, const BackEnd& backEnd, BadNumber bad,
                                          Progress& progress) {
    const Model& model = *test.model;
    const auto isBad = std::bind_front(&BadNumber::isIn, bad);
    const std::vector<Datum> outputs = runOrCrashOn(backEnd, model, test.setup, progress).outputs;
    const auto output = std::ranges::find_if(outputs, isBad);
    if (output == outputs.end()) {
        return std::nullopt;
    }
    const std::string& name = model[model[model.entry].outputs.at(output - outputs.begin())].name;
    return Failure{.text = fmt::format("output '{}' has {} on {}", printable(name), bad.name, backEnd.name),
                   .cause = std::ranges::any_of(test.setup.inputs | std::views::values, isBad) ? "given" : "made"};
}

} // namespace

FailureTest::FailureTest(Symptom symptom, const Model& model)
    : symptom_(std::move(symptom)), backEnd_(&backEndOf(symptom_, model)) {}

std::optional<Failure> FailureTest::examine(const TestCase& test, Progress& progress) const {
    return symptom_.kind == SymptomKind::Differs ? difference(test, true, progress) : observe(test, progress);
}

std::optional<Failure> FailureTest::repeat(const Failure& original, const TestCase& test, Progress& progress) const {
    std::optional<Failure> failure = observe(test, progress);
    if (!failure || failure->cause != original.cause ||
        (!original.place.empty() && !failure->place.empty() && failure->place != original.place)) {
        return std::nullopt;
    }
    if (!original.cures.empty()) {
        TestCase cured = test;
        cured.setup.disabledOptimizers = original.cures.front();
        if (const std::optional<Failure> remaining = observe(cured, progress);
            remaining && remaining->cause == failure->cause) {
            return std::nullopt;
        }
        failure->cures = {original.cures.front()};
    }
    return failure;
}

std::optional<Failure> FailureTest::observe(const TestCase& test, Progress& progress) const {
    switch (symptom_.kind) {
    case SymptomKind::Fails: return failedRun(test, progress);
    case SymptomKind::Differs: return difference(test, false, progress);
    case SymptomKind::Check: return failedCommand(test, progress);
    default:
        const BadNumber bad = symptom_.kind == SymptomKind::Nan ? BadNumber{"NaN", &Statistics::nanCount}
                                                                : BadNumber{"Inf", &Statistics::infCount};
        return backEnd_->givesOnlyOutputs ? badNumberInOutputs(test, *backEnd_, bad, progress)
                                          : badNumberInSteps(test, bad, progress);
    }
}

std::optional<Failure> FailureTest::failedRun(const TestCase& test, Progress& progress) const {
    RunOutcome outcome;
    NodeId suspect;
    if (backEnd_->givesOnlyOutputs) {
        outcome = runOrCrashOn(*backEnd_, *test.model, test.setup, progress).outcome;
        suspect = outcome.node;
    } else {
        // This kind of run knows the node even where the worker dies.
        const RunState state = BlockingRun(test.model, test.setup, progress).resume();
        outcome = {.finished = state.status == RunStatus::Finished, .node = state.node, .message = state.message};
        suspect = state.stack.empty() ? NodeId() : state.stack.back().node;
    }
    if (outcome.finished || outcome.message.find(symptom_.message) == std::string::npos) {
        return std::nullopt;
    }
    Failure failure = failureOfRun(*test.model, *backEnd_, outcome);
    failure.suspect = suspect;
    return failure;
}

std::optional<Failure> FailureTest::difference(const TestCase& test, bool findsCures, Progress& progress) const {
    const Model& model = *test.model;
    const ComparedModel reference{test.model, test.setup, symptom_.referenceBackEnd};
    const ComparedModel suspect{test.model, test.setup, std::string(backEnd_->name)};
    const Matching matching = matchModels(model, model, progress);
    const NumericComparison numbers = compareRuns(reference, suspect, matching, symptom_.options, progress);
    if (!numbers.a.finished || !numbers.showsDifference()) {
        return std::nullopt;
    }
    Failure failure{.text = fmt::format("the outputs differ on {}", backEnd_->name)};
    if (!numbers.b.finished) {
        failure = failureOfRun(model, *backEnd_, numbers.b);
    } else if (const ValuePair* first = numbers.firstDivergence()) {
        failure.text = fmt::format("'{}' differs on {}{}", printable(model[first->b].name), backEnd_->name,
                                   first->error.comparable ? fmt::format(" by up to {:.3g}", first->error.maxAbsolute)
                                                           : " in its shape");
    }
    if (findsCures) {
        failure.cures = findCures(reference, suspect, matching, symptom_.options, numbers, progress);
    }
    return failure;
}

std::optional<Failure> FailureTest::failedCommand(const TestCase& test, Progress& progress) const {
    const QTemporaryDir folder(QDir::temp().absoluteFilePath("graphloupe-XXXXXX"));
    if (!folder.isValid()) {
        fail("cannot make a temporary folder: {}", folder.errorString().toStdString());
    }
    const SavedCase saved = saveTestCase(test, {}, folder.path().toStdU16String(), caseFormat(*test.model), progress);
    const CheckCommand::Verdict verdict = symptom_.command.value().run(saved.model, symptom_.message, progress);
    if (verdict.ending.empty() || !verdict.hasPrintedMessage) {
        return std::nullopt;
    }
    return Failure{.text = fmt::format("the command {}{}{}", verdict.ending, verdict.lastLine.empty() ? "" : ": ",
                                       verdict.lastLine),
                   .cause = verdict.ending};
}

std::string FailureTest::absenceText() const {
    const std::string with = symptom_.message.empty() ? "" : fmt::format(" with '{}'", printable(symptom_.message));
    switch (symptom_.kind) {
    case SymptomKind::Fails: return fmt::format("the model does not fail{} on {}", with, backEnd_->name);
    case SymptomKind::Nan: return fmt::format("the model computes no NaN on {}", backEnd_->name);
    case SymptomKind::Inf: return fmt::format("the model computes no Inf on {}", backEnd_->name);
    case SymptomKind::Differs: return fmt::format("the model shows no difference on {}", backEnd_->name);
    default: return fmt::format("the command does not fail{} on the model", with);
    }
}

std::vector<Breakpoint> FailureTest::stops() const {
    if (symptom_.kind != SymptomKind::Nan && symptom_.kind != SymptomKind::Inf) {
        return {};
    }
    return {{symptom_.kind == SymptomKind::Nan ? Breakpoint::Kind::Nan : Breakpoint::Kind::Inf}};
}

std::vector<Datum> FailureTest::expectedOutputs(const TestCase& test, Progress& progress) const {
    if (symptom_.kind != SymptomKind::Differs) {
        return {};
    }
    return runOrCrashOn(backEndFor(*test.model, symptom_.referenceBackEnd), *test.model, test.setup, progress).outputs;
}

} // namespace graphloupe
