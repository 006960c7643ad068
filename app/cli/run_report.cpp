#include "app/cli/run_report.h"

#include "core/base/text.h"
#include "core/formats/literal.h"
#include "core/ir/lookup.h"
#include "core/run/blocking_run.h"
#include "core/workflows/profile/profile_report.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace graphloupe {
namespace {

using nlohmann::json;

std::string detailText(const ValueSummary& summary) {
    const Statistics& statistics = summary.statistics;
    std::vector<std::string> parts{typeText(summary.type)};
    // The text of a large tensor is only its type.
    if (summary.text != parts[0]) {
        parts.push_back(summary.text);
    } else if (statistics.finiteCount > 0) {
        parts.push_back(
            fmt::format("min {:.6g}  max {:.6g}  mean {:.6g}", statistics.min, statistics.max, statistics.mean));
    }
    if (statistics.nanCount > 0) {
        parts.push_back(fmt::format("{} NaN", statistics.nanCount));
    }
    if (statistics.infCount > 0) {
        parts.push_back(fmt::format("{} Inf", statistics.infCount));
    }
    if (summary.madeUp) {
        parts.emplace_back("(from random weights)");
    }
    return fmt::format("{}", fmt::join(parts, "  "));
}

void printSection(const Model& model, std::string_view title, const std::vector<ReportedValue>& values) {
    constexpr std::size_t widestColumn = 40;
    std::size_t width = 0;
    for (const ReportedValue& entry : values) {
        width = std::max(width, std::min(model[entry.value].name.size(), widestColumn));
    }
    if (!values.empty()) {
        fmt::print("{}:\n", title);
    }
    for (const ReportedValue& entry : values) {
        fmt::print("  {:<{}}  {}\n", printable(model[entry.value].name), width, detailText(entry.summary));
    }
}

json valuesJson(const Model& model, const std::vector<ReportedValue>& values) {
    json list = json::array();
    for (const auto& [value, index, summary] : values) {
        const Statistics& statistics = summary.statistics;
        const auto measure = [&](double number) { return statistics.count > 0 ? numberToJson(number) : json(); };
        list.push_back({{"name", model[value].name},
                        {"dtype", summary.type.isTensor() ? dtypeName(summary.type.dtype) : typeText(summary.type)},
                        {"shape", shapeToJson(summary.type.shape)},
                        {"text", summary.text},
                        {"min", measure(statistics.min)},
                        {"max", measure(statistics.max)},
                        {"mean", measure(statistics.mean)},
                        {"count", statistics.count},
                        {"nan", statistics.nanCount},
                        {"inf", statistics.infCount},
                        {"zeros", statistics.zeroCount},
                        {"made_up", summary.madeUp},
                        {"kernel", summary.kernel}});
    }
    return list;
}

json namesJson(const Model& model, const std::vector<ValueId>& values) {
    json names = json::array();
    for (const ValueId value : values) {
        names.push_back(value ? model[value].name : "");
    }
    return names;
}

json placeJson(const Model& model, const RunReport& report) {
    const RunState& state = report.state;
    const Node& node = state.node ? model[state.node] : Node();
    json stack = json::array();
    for (const StackFrame& frame : state.stack) {
        stack.push_back({{"graph", graphLabel(model, frame.graph)},
                         {"node", nodeLabel(model, frame.node)},
                         {"iteration", frame.iteration >= 0 ? json(frame.iteration) : json()}});
    }
    json place{{"node", state.node ? json(nodeLabel(model, state.node)) : json()},
               {"op", state.node ? json(node.op) : json()},
               {"message", state.message.empty() ? "reached --until" : state.message},
               {"inputs", namesJson(model, node.inputs)},
               {"outputs", namesJson(model, node.outputs)},
               {"input_values", valuesJson(model, report.operands)},
               {"stack", std::move(stack)}};
    if (node.span.line > 0) {
        place["line"] = node.span.line;
    }
    return place;
}

} // namespace

std::string_view statusWord(const RunState& state) {
    return state.status == RunStatus::Finished ? "finished" : state.status == RunStatus::Failed ? "failed" : "stopped";
}

void printRunText(const Model& model, const RunReport& report) {
    constexpr std::size_t deepestPrinted = 12;
    const RunState& state = report.state;
    printSection(model, "generated inputs", report.inputs);
    printSection(model, "values", report.values);
    printSection(model, "outputs", report.outputs);
    if (report.profile) {
        fmt::print("{}", profileText(model, *report.profile));
    }
    const std::string place = stopText(model, state);
    fmt::print("{}{}{}\n", statusWord(state), state.node ? " at " : place.empty() ? "" : ": ", place);
    for (std::size_t level = 0; level + 1 < std::min(state.stack.size(), deepestPrinted); ++level) {
        const StackFrame& frame = state.stack[level];
        fmt::print("  in '{}'{} of node '{}'\n", printable(graphLabel(model, frame.graph)),
                   frame.iteration >= 0 ? fmt::format(", iteration {},", frame.iteration) : "",
                   printable(nodeLabel(model, state.stack[level + 1].node)));
    }
    printSection(model, "its inputs", report.operands);
}

void printRunJson(const Model& model, const RunReport& report) {
    json result{{"status", statusWord(report.state)},
                {"outputs", valuesJson(model, report.outputs)},
                {"values", valuesJson(model, report.values)},
                {"generated_inputs", valuesJson(model, report.inputs)},
                {"made_up_weights", report.state.madeUpWeights},
                {"seed", report.seed},
                {"steps", report.state.position}};
    if (report.state.status != RunStatus::Finished) {
        result["at"] = placeJson(model, report);
    }
    if (report.profile) {
        result["profile"] = profileJson(model, *report.profile);
    }
    fmt::print("{}\n", jsonText(result));
}

} // namespace graphloupe
