#include "core/workflows/profile/profile_report.h"

#include "core/base/text.h"
#include "core/formats/literal.h"
#include "core/ir/lookup.h"
#include "core/workflows/profile/profile_rows.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <functional>
#include <ranges>

namespace graphloupe {
namespace {

using nlohmann::json;

constexpr std::size_t mostPrinted = 10;

std::string millisecondsText(double seconds) {
    return fmt::format("{:.3f} ms", seconds * 1000);
}

std::string nodeCountText(std::uint64_t nodes) {
    return fmt::format("{} node{}", nodes, nodes == 1 ? "" : "s");
}

class ProfilePrinter {
public:
    ProfilePrinter(const Model& model, const RunProfile& profile) : model_(model), profile_(profile) {}

    std::string print() && {
        text_ = fmt::format("time in kernels: {}, without {} of warm-up\n", millisecondsText(profile_.seconds),
                            millisecondsText(profile_.warmUpSeconds));
        printTable("slowest operators", rowsByOperator(model_, profile_));
        const std::vector<ProfileRow> groups = rowsByGroup(model_, profile_);
        if (std::ranges::any_of(groups, isLargeGroup())) {
            text_ += "slowest groups:\n";
            printGroups(groups, 0);
        }
        printTable("slowest nodes", rowsByNode(model_, profile_));
        printPeak();
        return std::move(text_);
    }

private:
    std::function<bool(const ProfileRow&)> isLargeGroup() const {
        constexpr double smallestShare = 0.05;
        return [least = smallestShare * profile_.seconds](const ProfileRow& row) {
            return !row.parts.empty() && row.sum.seconds >= least;
        };
    }

    void printRow(const ProfileRow& row, std::size_t depth) {
        const double share = profile_.seconds > 0 ? 100 * row.sum.seconds / profile_.seconds : 0;
        const std::string detail = row.sum.node ? printable(model_[row.sum.node].op) : nodeCountText(row.nodes);
        text_ += fmt::format("  {:>12}  {:5.1f}%  {:{}}{} ({})\n", millisecondsText(row.sum.seconds), share, "",
                             2 * depth, printable(row.name), detail);
    }

    void printTable(std::string_view title, const std::vector<ProfileRow>& rows) {
        text_ += rows.empty() ? "" : fmt::format("{}:\n", title);
        for (const ProfileRow& row : rows | std::views::take(mostPrinted)) {
            printRow(row, 0);
        }
    }

    void printGroups(const std::vector<ProfileRow>& rows, std::size_t depth) {
        for (const ProfileRow& row : rows | std::views::filter(isLargeGroup())) {
            printRow(row, depth);
            printGroups(row.parts, depth + 1);
        }
    }

    void printPeak() {
        const MemoryPeak& peak = profile_.peak;
        if (!peak.node) {
            return;
        }
        const std::string remembered =
            profile_.forgottenSteps == 0 ? "" : fmt::format(" after the first {} steps", profile_.forgottenSteps);
        text_ += fmt::format("peak memory{}: {} at node '{}' ({}), plus {} of weights\n", remembered,
                             byteCountText(peak.bytes), printable(nodeLabel(model_, peak.node)),
                             printable(model_[peak.node].op), byteCountText(profile_.weightBytes));
        for (const AliveValue& alive : peak.values | std::views::take(mostPrinted)) {
            text_ += fmt::format("  {:>12}  {:5.1f}%  {} ({})\n", byteCountText(alive.bytes),
                                 100 * static_cast<double>(alive.bytes) / static_cast<double>(peak.bytes),
                                 printable(model_[alive.value].name), typeText(alive.type));
        }
        if (peak.values.size() > mostPrinted) {
            text_ += fmt::format("  and {} smaller values\n", peak.values.size() - mostPrinted);
        }
    }

    const Model& model_;
    const RunProfile& profile_;
    std::string text_;
};

json rowJson(const ProfileRow& row) {
    return {
        {"name", row.name}, {"count", row.sum.count}, {"seconds", row.sum.seconds}, {"output_bytes", row.sum.bytes}};
}

json sumJson(const ProfileRow& row) {
    json sum = rowJson(row);
    sum["nodes"] = row.nodes;
    return sum;
}

json groupsJson(const std::vector<ProfileRow>& rows) {
    json groups = json::array();
    for (const ProfileRow& row : rows) {
        if (!row.parts.empty()) {
            groups.emplace_back(sumJson(row))["groups"] = groupsJson(row.parts);
        }
    }
    return groups;
}

json memoryJson(const Model& model, const RunProfile& profile) {
    const MemoryPeak& peak = profile.peak;
    json values = json::array();
    for (const AliveValue& alive : peak.values) {
        values.push_back({{"name", model[alive.value].name},
                          {"dtype", alive.type.isTensor() ? dtypeName(alive.type.dtype) : typeText(alive.type)},
                          {"shape", shapeToJson(alive.type.shape)},
                          {"iteration", alive.iteration >= 0 ? json(alive.iteration) : json()},
                          {"bytes", alive.bytes}});
    }
    return {{"peak_bytes", peak.bytes},
            {"node", peak.node ? json(nodeLabel(model, peak.node)) : json()},
            {"step", peak.node ? json(peak.position) : json()},
            {"values", std::move(values)},
            {"weight_bytes", profile.weightBytes},
            {"forgotten_steps", profile.forgottenSteps}};
}

} // namespace

std::string profileText(const Model& model, const RunProfile& profile) {
    return ProfilePrinter(model, profile).print();
}

json profileJson(const Model& model, const RunProfile& profile) {
    json nodes = json::array();
    for (const ProfileRow& row : rowsByNode(model, profile)) {
        json& node = nodes.emplace_back(rowJson(row));
        node["op"] = model[row.sum.node].op;
        node["graph"] = graphLabel(model, model[row.sum.node].graph);
        node["total_seconds"] = row.sum.totalSeconds;
        node["kernel"] = row.sum.kernel;
    }
    json operators = json::array();
    std::ranges::transform(rowsByOperator(model, profile), std::back_inserter(operators), sumJson);
    return {{"seconds", profile.seconds},
            {"warm_up_seconds", profile.warmUpSeconds},
            {"nodes", std::move(nodes)},
            {"operators", std::move(operators)},
            {"groups", groupsJson(rowsByGroup(model, profile))},
            {"memory", memoryJson(model, profile)}};
}

} // namespace graphloupe
