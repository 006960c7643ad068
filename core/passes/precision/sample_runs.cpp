#include "core/passes/precision/sample_runs.h"

#include "core/analysis/signature.h"
#include "core/base/error.h"
#include "core/edit/wiring.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"
#include "core/passes/precision/hazards.h"
#include "core/run/blocking_run.h"

namespace graphloupe::passes::precision {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();

double tensorError(const Tensor& expected, const Tensor& actual) {
    if (expected.sizes != actual.sizes || !isFloat(expected.dtype)) {
        return sameTensor(expected, actual) ? 0 : unbounded;
    }
    const std::vector<double> left = toDoubles(expected);
    const std::vector<double> right = toDoubles(actual);
    double largest = 0;
    double difference = 0;
    for (std::size_t i = 0; i < left.size(); ++i) {
        if (std::isfinite(left[i]) && std::isfinite(right[i])) {
            largest = std::max(largest, std::abs(left[i]));
            difference = std::max(difference, std::abs(left[i] - right[i]));
        } else if (left[i] != right[i] && !(std::isnan(left[i]) && std::isnan(right[i]))) {
            return unbounded;
        }
    }
    return difference == 0 ? 0 : difference / largest;
}

double largestError(const std::vector<Datum>& expected, const std::vector<Datum>& actual) {
    double error = expected.size() == actual.size() ? 0 : unbounded;
    for (std::size_t i = 0; i < expected.size() && error < unbounded; ++i) {
        const Datum& left = expected[i];
        const Datum& right = actual[i];
        error = std::max(error, left.isTensor() && right.isTensor()   ? tensorError(left.tensor(), right.tensor())
                                : left.hasItems() && right.hasItems() ? largestError(left.items(), right.items())
                                : left.kind() == right.kind()         ? 0
                                                                      : unbounded);
    }
    return error;
}

/// A finished run shows only the last iteration of a loop and the last call of a function.
std::vector<Breakpoint> guardsOfRepeatedNodes(const Model& model, const InferredShapes& shapes) {
    std::vector<Breakpoint> guards;
    const auto isFloat32 = [&](ValueId value) { return value && shapes.typeOf(value).dtype == DType::Float32; };
    for (const GraphId graph : model.graphs()) {
        for (const NodeId node : graph == model.entry ? std::vector<NodeId>() : model[graph].nodes) {
            if (std::ranges::any_of(model[node].outputs, isFloat32)) {
                guards.push_back(
                    {.kind = Breakpoint::Kind::Magnitude, .node = node, .limit = safeMagnitude(DType::Float16)});
            }
        }
    }
    return guards;
}

} // namespace

SampleRuns::SampleRuns(const Model& model, std::vector<RunSetup> samples, InferredShapes& shapes, Progress& progress)
    : model_(std::make_shared<const Model>(model)), samples_(std::move(samples)), progress_(progress),
      magnitudes_(model.valueLimit()) {
    for (RunSetup& sample : samples_) {
        sample.widen = false;
        // Another version might generate other ones.
        for (const ValueId input : requiredInputs(model)) {
            if (!givenInput(model, input, sample)) {
                sample.inputs.emplace(model[input].name, generateInput(model, input, sample));
            }
        }
        watch(sample, shapes);
    }
}

void SampleRuns::watch(const RunSetup& sample, InferredShapes& shapes) {
    const Model& model = *model_;
    BlockingRun run(model_, sample, progress_);
    const auto note = [&](const std::vector<ValueId>& values) {
        for (std::size_t i = 0; const ValueSummary& summary : run.summarize(values)) {
            const ValueId value = values[i++];
            magnitudes_[value.index] = std::max(magnitudes_[value.index], summary.statistics.largestMagnitude());
            if (summary.exists && summary.type.isTensor() && shapes.typeOf(value).dtype == DType::Unknown &&
                edits::rootOf(model, model[value].graph) == model.entry) {
                shapes.setType(value, Type::tensor(summary.type.dtype));
            }
        }
    };
    std::vector<Breakpoint> guards = guardsOfRepeatedNodes(model, shapes);
    RunState state = run.resume(guards);
    for (; state.status == RunStatus::Paused; state = run.resume(guards)) {
        note({state.value});
        guards.erase(guards.begin() + state.breakpoint);
    }
    if (state.status != RunStatus::Finished) {
        fail("{}", stopText(model, state));
    }
    std::vector<ValueId> computed;
    for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
        if (model.contains(id) && model[id].role != Value::Role::Undefined && !constantOf(model, id)) {
            computed.push_back(id);
        }
    }
    note(computed);
    outputs_.emplace_back();
    for (const ValueId output : model[model.entry].outputs) {
        outputs_.back().push_back(run.fetch(output, true));
    }
}

double SampleRuns::errorOf(const Model& version) const {
    const auto snapshot = std::make_shared<const Model>(version);
    double error = 0;
    for (std::size_t index = 0; index < samples_.size() && error < unbounded; ++index) {
        RunSetup sample = samples_[index];
        for (const ValueId input : version[version.entry].inputs) {
            const auto given = sample.inputs.find(version[input].name);
            if (given != sample.inputs.end() && given->second.isTensor() && isFloat(version[input].type.dtype)) {
                given->second = Datum::ofTensor(castTensor(given->second.tensor(), version[input].type.dtype));
            }
        }
        try {
            error = std::max(error, largestError(outputs_[index], runModel(snapshot, std::move(sample), progress_)));
        } catch (const Error&) {
            return unbounded;
        }
    }
    return error;
}

} // namespace graphloupe::passes::precision
