#pragma once

#include "core/base/progress.h"
#include "core/ir/model.h"
#include "core/run/inputs.h"

/// Turns a model of another dialect into an ONNX one, which saveModel then writes.
namespace graphloupe {

struct ExportOptions {
    /// Its inputs supply the dtypes and ranks that the source leaves out, and its weights those that a dump left out.
    RunSetup setup;
    /// Whether a weight that is still missing gets the numbers that a run would make up. Otherwise it is an Error.
    bool makeUpWeights = false;
};

/// Whether its dialect has rules to ONNX. An ONNX model needs none.
bool canExport(const Model& source);
/// Sorted, each once. The model can be exported only where there are none. Those that lie only in branches are left to
/// the export itself, which knows the branches that constants rule out.
std::vector<std::string> operatorsWithoutRule(const Model& source);
/// The names of the weights that the source left out and the setup does not give.
std::vector<std::string> weightsStillMissing(const Model& source, const RunSetup& setup = {});

/// The source with the further outputs of its export: the new values of the weights and inputs that it changes.
Model withStateOutputs(Model source, const Model& exported);

/// Throws an Error that lists all operators without a rule, or all missing weights, or names the node at fault. The
/// result's `diagnostics` are notes and warnings on what it leaves out, such as assertions.
Model exportToOnnx(const Model& source, const ExportOptions& options = {}, Progress& progress = Progress::unwatched());

} // namespace graphloupe
