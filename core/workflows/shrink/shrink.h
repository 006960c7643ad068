#pragma once

#include "core/workflows/shrink/failure_test.h"

/// Cuts a failing model down to a few nodes that fail in the same way, and saves them for a bug report.
namespace graphloupe {

struct ShrinkRequest {
    /// Inputs that its setup lacks are generated.
    TestCase test;
    Symptom symptom;
    std::filesystem::path folder;
    /// Called on the working thread whenever a smaller model fails, with the count of its nodes. May be null.
    std::function<void(std::size_t nodes)> onSmaller;
};

struct ShrinkResult {
    SavedCase saved;
    /// Those of the saved model, in all its graphs and without constants: `name (op)`.
    std::vector<std::string> nodes;
    std::size_t nodesBefore = 0;
    /// The names of its inputs, in the order of their files.
    std::vector<std::string> inputs;
    /// How the saved model fails.
    Failure failure;
    /// The models that were tried.
    std::size_t tries = 0;
    /// False where a cancel or an error ended the search early.
    bool isFinished = true;
    /// The inputs of the whole that were generated.
    std::vector<ValueId> generatedInputs;
    /// What the user should know, a sentence each.
    std::vector<std::string> notes;

    /// `3 of 300 nodes still fail: ...`, without a full stop.
    std::string summary() const;
};

/// A model that does not fail is an Error. A cancel saves the smallest so far, and throws Cancelled only where the
/// whole has not been seen to fail yet.
ShrinkResult shrinkModel(const ShrinkRequest& request, Progress& progress = Progress::unwatched());

} // namespace graphloupe
