#pragma once

#include "core/ir/model.h"
#include "core/ir/progress.h"

/// Turns a TorchScript, torch-MLIR or MindSpore model into an ONNX one, which saveModel then writes.
namespace graphloupe {

struct ExportOptions {
    /// By name, the types of the inputs that the user gave. They supply the dtypes and ranks that the source leaves
    /// out.
    std::vector<std::pair<std::string, Type>> inputTypes;
    /// By name, data for the weights that a dump left out.
    std::vector<std::pair<std::string, Tensor>> weights;
    /// Whether a weight that is still missing gets numbers made up from `seed`. Otherwise it is an Error.
    bool makeUpWeights = false;
    std::uint64_t seed = 0;
};

/// Sorted, each once. The model can be exported only where there are none.
std::vector<std::string> operatorsWithoutRule(const Model& source);
/// The names of the weights that the source left out and `options.weights` does not give.
std::vector<std::string> weightsStillMissing(const Model& source, const ExportOptions& options = {});

/// Throws an Error that lists all operators without a rule, or all missing weights, or names the node at fault.
Model exportToOnnx(const Model& source, const ExportOptions& options = {}, Progress& progress = Progress::unwatched());

} // namespace graphloupe
