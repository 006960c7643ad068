#pragma once

#include "core/compare/value_pairs.h"
#include "core/run/inputs.h"
#include "core/run/kernel.h"
#include "core/run/stand_ins.h"

namespace graphloupe {

struct RunOutcome {
    bool finished = true;
    /// Where and why it failed.
    NodeId node;
    std::string message;
    /// It failed only because the runtime cannot compute an operator, or not in that dtype.
    bool lacksKernel = false;
    std::uint64_t computedValues = 0;
    std::uint64_t unpairedValues = 0;
    std::vector<std::string> madeUpWeights;

    static auto fields(auto& self) {
        return std::tie(self.finished, self.node, self.message, self.lacksKernel, self.computedValues,
                        self.unpairedValues, self.madeUpWeights);
    }
};

struct BackEndCall {
    Snapshot model;
    /// In a comparison, with a value for every input that has no default.
    const RunSetup& setup;
    ProviderFactory providers;
    /// A node of the entry graph that is known to kill the worker. A back end that `givesOnlyOutputs` then runs none.
    NodeId stopBefore;
    /// Null, unless the back end `canIsolate`.
    StandIns standIns;
};

struct BackEndRun {
    /// Its `fetch` keeps alive all that it needs.
    RunValuesOf values;
    RunOutcome outcome;
    /// Where the back end `canIsolate`: runs once more with other stand-ins, which ends the use of `values`.
    std::function<BackEndRun(StandIns)> again;
};

/// A way from a model and a setup to values. core/catalog registers each; `--backend-a`, `--backend-b` and the window's
/// menu follow from that.
struct BackEnd {
    std::string_view name;
    std::string_view title;
    /// Whether it can feed single nodes with another run's values.
    bool canIsolate = false;
    /// Null for one that takes every model.
    bool (*takes)(const Model&) = nullptr;
    /// Called in the worker. A model that does not run is an outcome, and no Error.
    std::function<BackEndRun(const BackEndCall&)> run;
    /// It runs the model as a whole, and shows no value within.
    bool givesOnlyOutputs = false;
    /// It is another back end with fewer optimisations, which a verification need not try as well.
    bool isLowerLevel = false;
    /// The names of its own lower levels, from the one without optimisations up.
    std::vector<std::string_view> lowerLevels;
    /// What RunSetup::disabledOptimizers may name.
    std::vector<std::string> optimizers;
    /// It gives the recorded values of the setup, so it may lack any, and no menu or flag offers it.
    bool isRecording = false;

    bool appliesTo(const Model& model) const { return !takes || takes(model); }
};

/// The first is the default.
std::span<const BackEnd> allBackEnds();
/// The default for an empty name. An unknown name, or a back end that does not take the model, is an Error.
const BackEnd& backEndFor(const Model& model, std::string_view name);

struct BackEndOutputs {
    RunOutcome outcome;
    /// The entry graph's, if the run finished.
    std::vector<Datum> outputs;

    static auto fields(auto& self) { return std::tie(self.outcome, self.outputs); }
};

/// Runs the model in a worker of its own. Blocks, on any thread. The worker's death is an Error.
BackEndOutputs runOn(const BackEnd& backEnd, const Model& model, const RunSetup& setup,
                     Progress& progress = Progress::unwatched());
/// The same, where the worker's death is a run that failed.
BackEndOutputs runOrCrashOn(const BackEnd& backEnd, const Model& model, const RunSetup& setup,
                            Progress& progress = Progress::unwatched());
/// The worker's half of runOn.
constexpr std::string_view outputsService = "outputs";
std::string serveOutputs(std::string_view request, const ProviderFactory& providers);

/// Those of the entry graph, with None for any that the run lacks.
std::vector<Datum> fetchOutputs(const RunValuesOf& values);

/// For a back end that gives nothing but the entry graph's outputs.
BackEndRun runWithOutputs(const Snapshot& model, std::vector<Datum> outputs);

} // namespace graphloupe
