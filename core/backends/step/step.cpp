#include "core/backends/step/step.h"

#include "core/run/session.h"

#include <algorithm>

namespace graphloupe {
namespace {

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
class FeedingProvider : public Provider {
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
        return inner_->prepareInOpset(model, node, opset);
    }
    void setMemoryBudget(std::uint64_t bytes) override { inner_->setMemoryBudget(bytes); }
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
    FinishedRun(const BackEndCall& call, ProviderFactory providers)
        : model_(call.model), session_(std::move(providers)), exists_(model_->valueLimit()) {
        session_.setModel(model_);
        session_.setSetup(call.setup);
        if (call.stopBefore) {
            session_.runToNode(call.stopBefore);
        } else {
            session_.resume();
        }
        for (const auto& [value, type] : session_.types().entries) {
            exists_[value.index] = true;
        }
    }

    std::optional<Datum> fetch(ValueId value) {
        if (!value || (!exists_[value.index] && !(*model_)[value].constant)) {
            return std::nullopt;
        }
        return session_.fetch(
            {.value = value, .asOutput = std::ranges::count((*model_)[model_->entry].outputs, value) > 0});
    }

    RunOutcome outcome() const {
        const RunState state = session_.state();
        return {.finished = state.status == RunStatus::Finished,
                .node = state.node,
                .message = state.message,
                .madeUpWeights = state.madeUpWeights};
    }

    std::vector<ValueId> computedValues() const {
        const Model& model = *model_;
        const RunState state = session_.state();
        std::vector<std::uint64_t> finishedAt(model.nodeLimit());
        for (const TimelineStep& step : session_.timeline(state.first, state.last - state.first)) {
            // A node that runs graphs ends with its last inner step, and counts as later than that.
            finishedAt[step.frame.node.index] = (step.end << 16) + (0xFFFF - std::min(step.depth, 0xFFFFU));
        }
        std::vector<ValueId> computed;
        for (ValueId value{0}; value.index < model.valueLimit(); ++value.index) {
            if (exists_[value.index] && isComputed(model, value)) {
                computed.push_back(value);
            }
        }
        std::ranges::stable_sort(computed, {}, [&](ValueId value) { return finishedAt[model[value].producer.index]; });
        std::ranges::copy_if(model[model.entry].outputs, std::back_inserter(computed),
                             [&](ValueId output) { return output && !isComputed(model, output); });
        return computed;
    }

private:
    Snapshot model_;
    Session session_;
    std::vector<bool> exists_;
};

BackEndRun runStepwise(const BackEndCall& call) {
    ProviderFactory providers = call.providers;
    if (call.standIns) {
        providers = [inner = call.providers, model = call.model, standIns = call.standIns](const Dialect& dialect,
                                                                                           Host& host) {
            return std::make_unique<FeedingProvider>(inner(dialect, host), model, standIns);
        };
    }
    const auto run = std::make_shared<FinishedRun>(call, std::move(providers));
    return {{*call.model, run->computedValues(), [run](ValueId value) { return run->fetch(value); }}, run->outcome()};
}

} // namespace

BackEnd stepBackEnd() {
    return {.name = "step", .title = "Node by Node", .canIsolate = true, .run = runStepwise};
}

} // namespace graphloupe
