// Where a session's time and memory went, up to its position.

#include "core/run/live_memory.h"
#include "core/run/session.h"

namespace graphloupe {

bool Session::timeColdSteps(std::chrono::milliseconds patience) {
    if (!interpreter_) {
        return true;
    }
    requireIntactFiles();
    const auto deadline = std::chrono::steady_clock::now() + patience;
    for (std::uint64_t position = trace().first(); position < state_.position; ++position) {
        if (const Location& location = trace().at(position); location.step().mayBeCold) {
            interpreter_->timeAgain(location);
            if (std::chrono::steady_clock::now() > deadline) {
                return false;
            }
        }
    }
    return true;
}

std::vector<NodeProfile> Session::profile(bool withStatistics) const {
    if (!interpreter_) {
        return {};
    }
    std::vector<NodeProfile> profiles(model_->nodeLimit());
    std::vector<const Location*> latest(model_->nodeLimit());
    for (const auto& [node, forgotten] : trace().forgotten()) {
        profiles[node.index] = {node, forgotten.count, forgotten.seconds, forgotten.totalSeconds};
    }
    for (std::uint64_t position = trace().first(); position < state_.position; ++position) {
        const Location& location = trace().at(position);
        if (const Step& step = location.step(); step.isDoneAt(state_.position)) {
            NodeProfile& profile = profiles[location.node().index];
            profile.node = location.node();
            ++profile.count;
            profile.seconds += step.warmSeconds();
            profile.totalSeconds += step.warmTotalSeconds();
            latest[profile.node.index] = &location;
        }
    }
    std::erase_if(profiles, [](const NodeProfile& profile) { return !profile.node; });
    for (NodeProfile& profile : profiles) {
        const Location* location = latest[profile.node.index];
        if (!location) {
            continue;
        }
        profile.kernel = location->step().kernelText();
        for (const ValueId output : (*model_)[profile.node].outputs) {
            if (const RecordPtr& record = trace().find(*location->frame, output)) {
                profile.bytes += record->bytes;
                if (withStatistics && (record->isResident || record->digest)) {
                    profile.statistics.append(record->digested().statistics);
                }
            }
        }
    }
    return profiles;
}

RunProfile Session::measure(ProfileOptions options) const {
    if (!interpreter_) {
        return {};
    }
    MemoryOverTime memory = memoryOverTime(trace(), state_.position);
    RunProfile result{.nodes = profile(options.withStatistics),
                      .peak = std::move(memory.peak),
                      .weightBytes = memory.weightBytes,
                      .forgottenSteps = trace().first()};
    for (const NodeProfile& node : result.nodes) {
        result.seconds += node.seconds;
    }
    for (const auto& [node, forgotten] : trace().forgotten()) {
        result.warmUpSeconds += forgotten.warmUp;
    }
    for (std::uint64_t position = trace().first(); position < state_.position; ++position) {
        const Location& at = trace().at(position);
        const Step& step = at.step();
        result.warmUpSeconds += step.warmUp;
        if (options.withSteps) {
            result.steps.push_back({at.node(), at.frame->iteration, step.isDoneAt(state_.position) ? step.end : 0,
                                    step.warmSeconds(), memory.liveBytes[position - trace().first()]});
        }
    }
    return result;
}

} // namespace graphloupe
