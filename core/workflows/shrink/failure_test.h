#pragma once

#include "core/compare/numeric.h"
#include "core/workflows/shrink/check_command.h"
#include "core/workflows/test_case.h"

namespace graphloupe {

/// What counts as failing.
struct Symptom {
    enum class Kind : std::uint8_t { Fails, Nan, Inf, Differs, Check };

    Kind kind = Kind::Fails;
    /// What runs the model. Empty for the default, or with Differs for the first other that takes it.
    std::string backEnd;
    /// With Differs: what it is held against, and how closely.
    std::string referenceBackEnd;
    NumericOptions options;
    /// With Check.
    std::optional<CheckCommand> command;
    /// Where not empty, the error or the command's output must hold it.
    std::string message;
};

struct Failure {
    /// For people: `node 'n' (Log) makes NaN`.
    std::string text;
    /// Two failures are the same if these are. An empty place is an unknown one, and fits any.
    std::string cause;
    std::string place;
    /// The node of the entry graph in which it shows, if that is known.
    NodeId suspect;
    /// As in BackEndDiagnosis.
    std::vector<std::vector<std::string>> cures;
};

/// Tries cases for a symptom.
class FailureTest {
public:
    /// Refuses a symptom that `model` cannot be tried for.
    FailureTest(Symptom symptom, const Model& model);

    /// Nothing where it does not fail.
    std::optional<Failure> examine(const TestCase& test, Progress& progress) const;
    /// Nothing unless it fails as in `original`.
    std::optional<Failure> repeat(const Failure& original, const TestCase& test, Progress& progress) const;

    /// `the model does not fail on step`
    std::string absenceText() const;
    /// Where a run should stop to show the values around the failure.
    std::vector<Breakpoint> stops() const;
    /// Those that are right, where the symptom knows them. Otherwise empty.
    std::vector<Datum> expectedOutputs(const TestCase& test, Progress& progress) const;

private:
    std::optional<Failure> observe(const TestCase& test, Progress& progress) const;
    std::optional<Failure> failedRun(const TestCase& test, Progress& progress) const;
    std::optional<Failure> difference(const TestCase& test, bool findsCures, Progress& progress) const;
    std::optional<Failure> failedCommand(const TestCase& test, Progress& progress) const;

    Symptom symptom_;
    const BackEnd* backEnd_;
};

} // namespace graphloupe
