#pragma once

#include "core/base/progress.h"
#include "core/run/inputs.h"

namespace graphloupe {

/// A model with a value for each of its inputs.
struct TestCase {
    Snapshot model;
    RunSetup setup;
};

/// Gives the input its value in `setup`, and first a name of its own, which a dump's values may lack.
void feedInput(Model& model, ValueId input, const Datum& datum, RunSetup& setup);

/// Where a saved case lies in its folder.
struct SavedCase {
    std::filesystem::path model;
    /// The folder of `input_N.pb` and `output_N.pb`.
    std::filesystem::path data;
    /// For the user, a sentence each.
    std::vector<std::string> notes;
};

/// ONNX's binary format for its dialect, and otherwise the one that fits the model best.
Format caseFormat(const Model& model);
SavedCase casePaths(const std::filesystem::path& folder, Format format);

/// Laid out as ONNX's tests are. `outputs` are the expected ones, or empty. Data that the folder held before is moved
/// aside, since it would be taken for this model's.
SavedCase saveTestCase(const TestCase& test, std::span<const Datum> outputs, const std::filesystem::path& folder,
                       Format format, Progress& progress = Progress::unwatched());

} // namespace graphloupe
