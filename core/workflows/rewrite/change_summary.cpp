#include "core/workflows/rewrite/change_summary.h"

#include "core/base/text.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <fmt/ranges.h>

#include <map>

namespace graphloupe {
namespace {

/// Untouched elements share their memory.
template <typename Element>
bool shareElements(const Model& before, const Model& after, std::uint32_t (Model::*limit)() const) {
    if ((before.*limit)() != (after.*limit)()) {
        return false;
    }
    for (Id<Element> id{0}; id.index < (after.*limit)(); ++id.index) {
        if (&before[id] != &after[id]) {
            return false;
        }
    }
    return true;
}

bool isUntouchedCopy(const Model& before, const Model& after) {
    return before.opsets == after.opsets && before.properties == after.properties &&
           before.metadata == after.metadata && shareElements<Node>(before, after, &Model::nodeLimit) &&
           shareElements<Value>(before, after, &Model::valueLimit) &&
           shareElements<Graph>(before, after, &Model::graphLimit);
}

void countOperators(const Model& model, std::int64_t step, std::map<std::string, std::int64_t>& counts) {
    for (const GraphId graph : model.graphs()) {
        for (const NodeId node : model[graph].nodes) {
            counts[model[node].op] += step;
        }
    }
}

/// `52 Identity, 3 Cast`: those whose count has this sign, the largest first.
std::string operatorList(const std::map<std::string, std::int64_t>& gains, std::int64_t sign) {
    constexpr std::size_t mostShown = 12;
    std::multimap<std::int64_t, std::string_view, std::greater<>> byCount;
    for (const auto& [op, gain] : gains) {
        if (gain * sign > 0) {
            byCount.emplace(gain * sign, op);
        }
    }
    std::vector<std::string> items;
    for (const auto& [count, op] : byCount) {
        items.push_back(fmt::format("{} {}", count, printable(op)));
    }
    if (items.size() > mostShown) {
        items.resize(mostShown);
        items.emplace_back("…");
    }
    return fmt::to_string(fmt::join(items, ", "));
}

std::string portsText(const Model& model, const std::vector<ValueId>& ports) {
    constexpr std::size_t mostShown = 4;
    std::vector<std::string> items;
    for (const ValueId port : ports) {
        if (port && !model[port].constant && items.size() <= mostShown) {
            items.push_back(items.size() == mostShown ? "…"
                                                      : printable(model[port].name + ' ' + typeText(model[port].type)));
        }
    }
    return fmt::to_string(fmt::join(items, ", "));
}

} // namespace

std::uint64_t constantBytes(const Model& model) {
    std::uint64_t bytes = 0;
    for (ValueId value{0}; value.index < model.valueLimit(); ++value.index) {
        if (model.contains(value)) {
            const Datum* data = model[value].constant ? &*model[value].constant : constantOf(model, value);
            bytes += data && data->isTensor() && !data->tensor().isMissing() ? data->tensor().byteCount() : 0;
        }
    }
    return bytes;
}

std::vector<std::string> summarizeChanges(const Model& before, const Model& after) {
    if (isUntouchedCopy(before, after)) {
        return {};
    }
    std::vector<std::string> lines{fmt::format("Nodes: {} → {}", nodeCount(before), nodeCount(after))};
    std::map<std::string, std::int64_t> gains;
    countOperators(before, -1, gains);
    countOperators(after, 1, gains);
    for (const auto& [label, sign] : {std::pair("Fewer", -1), std::pair("More", 1)}) {
        if (const std::string list = operatorList(gains, sign); !list.empty()) {
            lines.push_back(fmt::format("{}: {}", label, list));
        }
    }

    const auto addIfChanged = [&](std::string_view label, const auto& describe) {
        if (const auto old = describe(before), now = describe(after); old != now) {
            lines.push_back(fmt::format("{}: {} → {}", label, old, now));
        }
    };
    addIfChanged("Constants", [](const Model& model) { return byteCountText(constantBytes(model)); });
    addIfChanged("Opset", [](const Model& model) { return opsetVersion(model, model.entry, ""); });
    addIfChanged("Inputs", [](const Model& model) { return portsText(model, model[model.entry].inputs); });
    addIfChanged("Outputs", [](const Model& model) { return portsText(model, model[model.entry].outputs); });
    return lines;
}

} // namespace graphloupe
