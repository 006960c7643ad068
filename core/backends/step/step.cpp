#include "core/backends/step/step.h"

#include "core/run/session.h"

#include <algorithm>

namespace graphloupe {
namespace {

/// Runs to the end, after which its values can be asked for.
class FinishedRun : public std::enable_shared_from_this<FinishedRun> {
public:
    explicit FinishedRun(const BackEndCall& call)
        : model_(call.model), stopBefore_(call.stopBefore), session_(call.providers) {
        session_.setModel(model_);
        session_.setSetup(call.setup);
    }

    BackEndRun run(StandIns standIns) {
        session_.stop();
        session_.setStandIns(std::move(standIns));
        if (stopBefore_) {
            session_.runToNode(stopBefore_);
        } else {
            session_.resume();
        }
        const RunState state = session_.state();
        const auto self = shared_from_this();
        BackEndRun result{{.model = *model_,
                           .fetch = [self](ValueId value) { return self->fetchLast(value); },
                           .occurrences = occurrences(state),
                           .fetchOccurrence = [self](ValueRef value) { return self->fetch(value); }},
                          {.finished = state.status == RunStatus::Finished,
                           .node = state.node,
                           .message = state.message,
                           .madeUpWeights = state.madeUpWeights},
                          [self](StandIns others) { return self->run(std::move(others)); }};
        listValues(result.values);
        return result;
    }

private:
    std::optional<Datum> fetch(ValueRef value) {
        return session_.has(value) ? std::optional(session_.fetch(value)) : std::nullopt;
    }

    std::optional<Datum> fetchLast(ValueId value) {
        const bool isOutput = std::ranges::count((*model_)[model_->entry].outputs, value) > 0;
        return value ? fetch({value, lastOrdinals_[value.index], isOutput}) : std::nullopt;
    }

    std::vector<std::vector<Occurrence>> occurrences(const RunState& state) const {
        std::vector<std::vector<Occurrence>> byNode(model_->nodeLimit());
        for (const TimelineStep& step : session_.timeline(state.first, state.last - state.first)) {
            if (step.end != 0) {
                // A node that runs graphs ends with its last inner step, and counts as later than that.
                const std::uint64_t time = (step.end << 16) + (0xFFFF - std::min(step.depth, 0xFFFFU));
                byNode[step.frame.node.index].push_back({step.frame.ordinal, step.frame.iteration, time});
            }
        }
        for (std::vector<Occurrence>& ofNode : byNode) {
            std::ranges::sort(ofNode, {}, &Occurrence::ordinal);
        }
        return byNode;
    }

    void listValues(RunValuesOf& values) {
        const Model& model = *model_;
        lastOrdinals_.assign(model.valueLimit(), -1);
        for (ValueId value{0}; value.index < model.valueLimit(); ++value.index) {
            if (!model.contains(value) || !isComputed(model, value)) {
                continue;
            }
            std::vector<Occurrence>& ofNode = values.occurrences[model[value].producer.index];
            // A very long run has forgotten its first steps, but not the values of its entry graph.
            if (ofNode.empty() && model[value].graph == model.entry && session_.has({value})) {
                ofNode.emplace_back();
            }
            if (!ofNode.empty()) {
                lastOrdinals_[value.index] = ofNode.back().ordinal;
                values.computed.push_back(value);
            }
        }
        std::ranges::stable_sort(values.computed, {},
                                 [&](ValueId value) { return values.occurrencesOf(value).back().time; });
        std::ranges::copy_if(model[model.entry].outputs, std::back_inserter(values.computed),
                             [&](ValueId output) { return output && !isComputed(model, output); });
        for (const Type& type : session_.types().types) {
            if (std::ranges::count(values.dtypes, type.dtype) == 0) {
                values.dtypes.push_back(type.dtype);
            }
        }
    }

    Snapshot model_;
    NodeId stopBefore_;
    Session session_;
    /// By the index of the value.
    std::vector<std::int64_t> lastOrdinals_;
};

BackEndRun runStepwise(const BackEndCall& call) {
    return std::make_shared<FinishedRun>(call)->run(call.standIns);
}

} // namespace

BackEnd stepBackEnd() {
    return {.name = "step", .title = "Node by Node", .canIsolate = true, .run = runStepwise};
}

} // namespace graphloupe
