#include "core/passes/precision/hazards.h"

#include "core/analysis/statistics.h"
#include "core/base/text.h"
#include "core/ir/traversal.h"

#include <fmt/format.h>

#include <set>

namespace graphloupe::passes::precision {
namespace {

double largestOf(DType dtype) {
    return dtype == DType::Float16 ? 65504 : 3.38e38;
}

/// Below this, fewer than five bits are left.
double smallestOf(DType dtype) {
    return dtype == DType::Float16 ? 0x1p-20 : 0x1p-129;
}

/// What a branch, a loop or a call makes of the value without computing.
std::vector<ValueId> handedOnTo(const Model& model, Use use) {
    std::vector<ValueId> targets;
    const auto add = [&](const std::vector<ValueId>& values, std::size_t slot) {
        if (slot < values.size() && values[slot]) {
            targets.push_back(values[slot]);
        }
    };
    if (use.node) {
        const Node& node = model[use.node];
        for (const GraphId graph : node.callee ? std::vector{node.callee} : subgraphs(model, use.node)) {
            add(model[graph].inputs, use.slot);
        }
    } else if (const NodeId owner = model[use.graph].owner) {
        const bool isLoop = model[owner].op == "Loop";
        add(model[owner].outputs, isLoop ? use.slot - std::size_t{1} : use.slot);
        if (isLoop) {
            add(model[use.graph].inputs, use.slot + 1);
        }
    } else if (use.graph != model.entry) {
        for (NodeId id{0}; id.index < model.nodeLimit(); ++id.index) {
            if (model.contains(id) && model[id].callee == use.graph) {
                add(model[id].outputs, use.slot);
            }
        }
    }
    return targets;
}

enum class Spread : std::uint8_t {
    /// The samples have shown all that it reaches.
    Observed,
    /// Such as the fill of an attention mask, which samples without padding never show.
    Huge,
    /// Such as the epsilon of a norm, which matters only for rows of zeros.
    Tiny,
    PastTiny,
};

bool carries(const Ports& ports, Use use, Spread spread) {
    const Node& node = ports.model[use.node];
    if (spread == Spread::Observed) {
        return false;
    }
    if (isAmong(node.op, "Identity Cast Expand Reshape Unsqueeze Squeeze Transpose Tile")) {
        return true;
    }
    if (spread == Spread::Huge) {
        return isAmong(node.op, "Add Sub Sum Mul Neg Where Concat Slice Gather Pad Trilu ScatterND");
    }
    return spread == Spread::Tiny ? isAmong(node.op, "Add Max Clip")
                                  : isAmong(node.op, "Sqrt Reciprocal Pow") ||
                                        (node.op == "Div" && use.slot == 1 && ports.weightIn(node.inputs[0]));
}

/// The largest magnitude of what the file gives for the value, or nothing where it is computed.
std::optional<double> storedMagnitude(const Ports& ports, const ConvertedWeights& weights, ValueId value) {
    if (const auto weight = weights.find(value); weight != weights.end()) {
        return weight->second.largestMagnitude;
    }
    const NodeId producer = ports.model[value].producer;
    const Attribute* fill = producer ? dtypeAttribute(ports.model[producer]) : nullptr;
    return fill && fill->value.isTensor() ? std::optional(computeStatistics(fill->value).largestMagnitude())
                                          : std::nullopt;
}

} // namespace

double safeMagnitude(DType dtype) {
    return largestOf(dtype) / 2;
}

std::vector<Hazard> rangeHazards(const Ports& ports, const ConvertedWeights& weights,
                                 const std::function<double(ValueId)>& observed) {
    const Model& model = ports.model;
    const DType to = ports.change.to;
    std::vector<Hazard> hazards;
    std::vector<std::pair<ValueId, Spread>> pending;
    for (const ValueId value : ports.values()) {
        const std::optional<double> stored = storedMagnitude(ports, weights, value);
        const double magnitude = stored ? *stored : observed(value);
        const std::string name = printable(model[value].name);
        if (magnitude > (stored ? largestOf(to) : safeMagnitude(to))) {
            hazards.push_back({value, fmt::format("'{}' reaches {:.3g}, and {} overflows at {:g}", name, magnitude,
                                                  dtypeName(to), largestOf(to))});
            pending.emplace_back(value, stored ? Spread::Huge : Spread::Observed);
        } else if (magnitude > 0 && magnitude < smallestOf(to)) {
            hazards.push_back(
                {value, fmt::format("'{}' is at most {:.3g}, which underflows in {}", name, magnitude, dtypeName(to))});
            pending.emplace_back(value, stored ? Spread::Tiny : Spread::Observed);
        }
    }
    std::set<std::pair<ValueId, Spread>> seen(pending.begin(), pending.end());
    const auto reach = [&](ValueId value, Spread spread) {
        if (ports.concerns(value) && seen.emplace(value, spread).second) {
            hazards.push_back({value});
            pending.emplace_back(value, spread);
        }
    };
    while (!pending.empty()) {
        const auto [value, spread] = pending.back();
        pending.pop_back();
        for (const Use use : model[value].uses) {
            for (const ValueId target : handedOnTo(model, use)) {
                reach(target, spread);
            }
            if (use.node && !model[use.node].outputs.empty() && carries(ports, use, spread)) {
                const bool isPast = spread == Spread::Tiny && isAmong(model[use.node].op, "Add Max Clip");
                reach(model[use.node].outputs[0], isPast ? Spread::PastTiny : spread);
            }
        }
    }
    return hazards;
}

} // namespace graphloupe::passes::precision
