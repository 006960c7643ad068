#include "core/compare/numeric_request.h"
#include "core/ir/elements.h"
#include "core/ir/error.h"
#include "core/ir/wire.h"
#include "core/run/onnx_provider.h"
#include "core/run/session.h"

#include <algorithm>
#include <unordered_set>

namespace graphloupe {
namespace {

/// What a node reads in place of one of its operands, if anything.
using StandIns = std::function<std::optional<Datum>(ValueId operand, const Datum& own)>;

class FedKernel : public Kernel {
public:
    using Feed = std::function<RunValue(std::size_t slot, const RunValue& own)>;

    FedKernel(std::shared_ptr<Kernel> inner, Feed feed) : inner_(std::move(inner)), feed_(std::move(feed)) {
        captures = inner_->captures;
        copyTraits();
    }

    Outcome run(const KernelCall& call) override {
        RunValues inputs;
        for (const RunValue& input : call.inputs) {
            inputs.push_back(feed_(inputs.size(), input));
        }
        Outcome outcome = inner_->run({inputs, call.seed});
        copyTraits();
        return outcome;
    }

private:
    void copyTraits() {
        name = inner_->name;
        isRandom = inner_->isRandom;
        mutates = inner_->mutates;
    }

    std::shared_ptr<Kernel> inner_;
    Feed feed_;
};

/// Another provider, whose kernels for one model's entry graph are fed stand-ins.
class FeedingProvider : public OnnxProvider {
public:
    FeedingProvider(std::unique_ptr<Provider> inner, Snapshot model, StandIns standIns)
        : inner_(std::move(inner)), model_(std::move(model)), standIns_(std::move(standIns)) {}

    std::shared_ptr<Kernel> prepare(const Model& model, const Node& node) override {
        std::shared_ptr<Kernel> kernel = inner_->prepare(model, node);
        if (&model != model_.get() || node.graph != model.entry) {
            return kernel;
        }
        return std::make_shared<FedKernel>(
            std::move(kernel), [this, operands = node.inputs](std::size_t slot, const RunValue& own) {
                const std::optional<Datum> other =
                    slot < operands.size() ? standIns_(operands[slot], own.datum) : std::nullopt;
                return other ? inner_->adopt(*model_, operands[slot], *other) : own;
            });
    }
    std::shared_ptr<Kernel> prepareInOpset(const Model& model, const Node& node, std::int64_t opset) override {
        return dynamic_cast<OnnxProvider&>(*inner_).prepareInOpset(model, node, opset);
    }
    void setMemoryBudget(std::uint64_t bytes) override {
        if (auto* onnx = dynamic_cast<OnnxProvider*>(inner_.get())) {
            onnx->setMemoryBudget(bytes);
        }
    }
    RunValue adopt(const Model& model, ValueId value, Datum datum) override {
        return inner_->adopt(model, value, std::move(datum));
    }
    std::optional<RunValue> implicitInput(const Model& model, ValueId input) override {
        return inner_->implicitInput(model, input);
    }
    void startRun() override { inner_->startRun(); }

private:
    std::unique_ptr<Provider> inner_;
    Snapshot model_;
    StandIns standIns_;
};

/// A run to its end, whose values can then be asked for.
class FinishedRun {
public:
    FinishedRun(const Snapshot& model, const NumericRequest::Side& side, ProviderFactory factory)
        : session_(std::move(factory)), values_{*model}, exists_(model->valueLimit()) {
        session_.setModel(model);
        session_.setSetup(side.setup);
        side.stopBefore ? session_.runToNode(side.stopBefore) : session_.resume();
        for (const auto& [value, type] : session_.types().entries) {
            exists_[value.index] = true;
        }
        listComputedValues(*model);
        values_.fetch = [this](ValueId value) {
            const bool exists = value && (exists_[value.index] || values_.model[value].constant);
            return exists ? std::optional(session_.fetch({.value = value, .asOutput = isOutput(value)})) : std::nullopt;
        };
    }

    const RunValuesOf& values() const { return values_; }

    /// Of a run that has finished.
    std::vector<OutputPart> outputs() const {
        std::vector<Datum> data;
        for (const ValueId output : values_.model[values_.model.entry].outputs) {
            data.push_back(values_.fetch(output).value_or(Datum()));
        }
        return outputParts(values_.model, data);
    }

    RunOutcome outcome(const std::vector<ValuePair>& pairs, ValueId ValuePair::* side) const {
        std::unordered_set<ValueId> unpaired(values_.computed.begin(), values_.computed.end());
        for (const ValuePair& pair : pairs) {
            unpaired.erase(pair.*side);
        }
        const RunState state = session_.state();
        return {state.status == RunStatus::Finished,
                state.node,
                state.message,
                values_.computed.size(),
                unpaired.size(),
                state.madeUpWeights};
    }

private:
    bool isOutput(ValueId value) const {
        const std::vector<ValueId>& outputs = values_.model[values_.model.entry].outputs;
        return std::ranges::find(outputs, value) != outputs.end();
    }

    void listComputedValues(const Model& model) {
        const RunState state = session_.state();
        std::vector<std::uint64_t> finishedAt(model.nodeLimit());
        for (const TimelineStep& step : session_.timeline(state.first, state.last - state.first)) {
            // A node that runs graphs ends with its last inner step, and counts as later than that.
            finishedAt[step.frame.node.index] = (step.end << 16) + (0xFFFF - std::min(step.depth, 0xFFFFU));
        }
        for (ValueId value{0}; value.index < model.valueLimit(); ++value.index) {
            if (exists_[value.index] && isComputed(model, value)) {
                values_.computed.push_back(value);
            }
        }
        std::ranges::stable_sort(values_.computed, {},
                                 [&](ValueId value) { return finishedAt[model[value].producer.index]; });
        std::ranges::copy_if(model[model.entry].outputs, std::back_inserter(values_.computed),
                             [&](ValueId output) { return output && !isComputed(model, output); });
    }

    Session session_;
    RunValuesOf values_;
    std::vector<bool> exists_;
};

/// Runs B again, each node on A's values, and measures the same pairs anew.
void isolate(const Snapshot& model, const NumericRequest& request, const ProviderFactory& factory, const FinishedRun& a,
             std::vector<ValuePair>& pairs) {
    std::unordered_map<ValueId, ValueId> partners;
    for (const ValuePair& pair : pairs) {
        if (!pair.isDoubtful && pair.error.comparable) {
            partners[pair.b] = pair.a;
        }
    }
    const StandIns standIns = [&](ValueId operand, const Datum& own) -> std::optional<Datum> {
        const auto partner = partners.find(operand);
        const auto reference =
            partner == partners.end() || !own.isTensor() ? std::nullopt : a.values().fetch(partner->second);
        return reference && reference->isTensor() ? std::optional(standIn(*reference, own.type())) : std::nullopt;
    };
    const FinishedRun b(model, request.b, [&](Family family, Host& host) {
        return std::make_unique<FeedingProvider>(factory(family, host), model, standIns);
    });
    std::erase_if(pairs, [&](ValuePair& pair) {
        const std::optional<Datum> datum = b.values().fetch(pair.b);
        if (datum) {
            pair.error = measureError(a.values().fetch(pair.a).value(), *datum, request.options.tolerance);
            pair.isDoubtful &= !pair.error.withinTolerance;
        }
        return !datum;
    });
}

} // namespace

Datum standIn(const Datum& reference, const Type& own) {
    Tensor tensor = castTensor(reference.tensor(), own.dtype).loaded();
    if (const auto sizes = own.fixedSizes(); sizes && elementCount(*sizes) == tensor.elementCount()) {
        tensor.sizes = *sizes;
    }
    return Datum::ofTensor(std::move(tensor));
}

std::string serveComparison(std::string_view message, const ProviderFactory& factory) {
    const auto request = WireReader(message).next<NumericRequest>();
    const Snapshot modelOfA = std::make_shared<const Model>(request.a.model);
    const Snapshot modelOfB = std::make_shared<const Model>(request.b.model);
    const FinishedRun a(modelOfA, request.a, factory);
    NumericComparison comparison;
    {
        const FinishedRun b(modelOfB, request.b, factory);
        comparison.pairs = settlePairs(a.values(), b.values(), request.candidates, request.options.tolerance);
        comparison.a = a.outcome(comparison.pairs, &ValuePair::a);
        comparison.b = b.outcome(comparison.pairs, &ValuePair::b);
        if (comparison.a.finished && comparison.b.finished) {
            comparison.outputs =
                compareOutputs(a.outputs(), b.outputs(), request.options.tolerance, request.options.corrections);
        }
    }
    // Other numbers in an output are news only where no pair shows them, and isolation asks about single nodes.
    if (comparison.firstDivergence() || request.options.isolated) {
        std::erase_if(comparison.outputs,
                      [](const OutputFinding& finding) { return finding.kind == OutputFinding::Kind::OtherValues; });
    }
    if (request.options.isolated) {
        isolate(modelOfB, request, factory, a, comparison.pairs);
    }
    WireWriter writer;
    writer(comparison);
    return writer.take();
}

} // namespace graphloupe
