#include "core/workflows/profile/chrome_trace.h"

#include "core/formats/literal.h"
#include "core/ir/lookup.h"

#include <nlohmann/json.hpp>

namespace graphloupe {
namespace {

/// When each step begins, and then when the last one ends. In whole nanoseconds, so that no rounding lets an inner
/// step end after its caller.
std::vector<std::int64_t> startTimes(const std::vector<ProfiledStep>& steps) {
    std::vector<std::int64_t> starts{0};
    for (const ProfiledStep& step : steps) {
        starts.push_back(starts.back() + std::max<std::int64_t>(std::llround(step.seconds * 1e9), 1));
    }
    return starts;
}

double microseconds(std::int64_t nanoseconds) {
    return static_cast<double>(nanoseconds) / 1000;
}

} // namespace

void writeChromeTrace(AtomicFile& file, const Model& model, const RunProfile& profile) {
    using nlohmann::json;
    std::string_view separator = "\n";
    const auto write = [&](json event) {
        event["pid"] = event["tid"] = 1;
        file.write(std::exchange(separator, ",\n"));
        file.write(jsonText(event, -1));
    };
    const std::vector<ProfiledStep>& steps = profile.steps;
    const std::vector<std::int64_t> starts = startTimes(steps);
    file.write(R"({"displayTimeUnit": "ms", "traceEvents": [)");
    for (std::size_t index = 0; index < steps.size(); ++index) {
        const ProfiledStep& step = steps[index];
        const std::int64_t end = step.end == 0 ? starts.back() : starts[step.end - profile.forgottenSteps];
        json details{{"op", model[step.node].op}, {"step", profile.forgottenSteps + index}};
        if (step.iteration >= 0) {
            details["iteration"] = step.iteration;
        }
        write({{"name", nodeLabel(model, step.node)},
               {"cat", model[step.node].op},
               {"ph", "X"},
               {"ts", microseconds(starts[index])},
               {"dur", microseconds(end - starts[index])},
               {"args", std::move(details)}});
        if (index == 0 || step.liveBytes != steps[index - 1].liveBytes) {
            write({{"name", "live memory"},
                   {"ph", "C"},
                   {"ts", microseconds(starts[index])},
                   {"args", {{"bytes", step.liveBytes}}}});
        }
    }
    file.write("\n]}\n");
}

} // namespace graphloupe
