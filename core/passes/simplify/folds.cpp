#include "core/passes/simplify/folds.h"

#include "core/edit/constants.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <numeric>
#include <unordered_set>

namespace graphloupe::simplification {
namespace {

constexpr double megabyte = 1 << 20;
constexpr double leastGrowth = 16 << 10;
constexpr double shareOfWeights = 0.01;
constexpr double bytesOfANode = 32;
constexpr double bytesOfASmallResult = 512;
/// What a value on the way to a result may take, beyond what a cast of its operands would.
constexpr double mostPassingBytes = 64 * megabyte;
constexpr double widestCast = 16;
constexpr double bytesOfABatch = 256 * megabyte;

/// 0 where the type does not tell.
double bytesOfType(const Type& type) {
    const std::optional<Sizes> sizes = type.fixedSizes();
    const double element = type.dtype == DType::String ? 2 : bitsPerElement(type.dtype) / 8.0;
    return sizes ? std::accumulate(sizes->begin(), sizes->end(), element, std::multiplies<double>()) : 0;
}

double bytesOfValues(const std::vector<ValueId>& values, const TypeOf& typeOf) {
    double bytes = 0;
    for (const ValueId value : values) {
        bytes += value ? bytesOfType(typeOf(value)) : 0;
    }
    return bytes;
}

/// Without the nodes that fail the test, and those that depend on them.
template <typename Test>
std::vector<NodeId> nodesPassing(const Model& model, const std::vector<NodeId>& nodes, Test test) {
    std::vector<NodeId> passing;
    std::unordered_set<NodeId> failed;
    const auto hasFailed = [&](ValueId value) { return failed.contains(model[value].producer); };
    for (const NodeId node : nodes) {
        if (test(model[node]) && std::ranges::none_of(dependencies(model, node), hasFailed)) {
            passing.push_back(node);
        } else {
            failed.insert(node);
        }
    }
    return passing;
}

std::vector<std::vector<NodeId>> connectedGroups(const Model& model, const std::vector<NodeId>& nodes) {
    std::unordered_map<NodeId, NodeId> leaders;
    const auto leaderOf = [&](NodeId node) {
        while (leaders[node] != node) {
            node = leaders[node] = leaders[leaders[node]];
        }
        return node;
    };
    for (const NodeId node : nodes) {
        leaders[node] = node;
        for (const ValueId value : dependencies(model, node)) {
            if (leaders.contains(model[value].producer)) {
                const NodeId leader = leaderOf(model[value].producer);
                leaders[leaderOf(node)] = leader;
            }
        }
    }
    std::vector<std::vector<NodeId>> groups;
    std::unordered_map<NodeId, std::size_t> places;
    for (const NodeId node : nodes) {
        const auto [place, isNew] = places.try_emplace(leaderOf(node), groups.size());
        (isNew ? groups.emplace_back() : groups[place->second]).push_back(node);
    }
    return groups;
}

Fold foldOf(const Model& model, const std::vector<NodeId>& nodes, const TypeOf& typeOf) {
    Fold fold{.nodes = nodes, .freedBytes = bytesOfANode * static_cast<double>(nodes.size())};
    const std::unordered_set<NodeId> members(nodes.begin(), nodes.end());
    const GraphId graph = model[nodes.front()].graph;
    const auto isOutside = [&](Use use) { return !members.contains(ancestorIn(model, use.node, graph)); };
    std::unordered_map<ValueId, std::size_t> reads;
    for (const NodeId node : nodes) {
        for (const ValueId value : model[node].inputs) {
            if (const Datum* data = constantOf(model, value); data && ++reads[value] == model[value].uses.size()) {
                fold.freedBytes += storedBytes(*data);
            }
        }
        std::ranges::copy_if(model[node].outputs, std::back_inserter(fold.results), [&](ValueId value) {
            return value && !edits::isFixed(model, value) && std::ranges::any_of(model[value].uses, isOutside);
        });
    }
    fold.expectedBytes = bytesOfValues(fold.results, typeOf);
    return fold;
}

} // namespace

double storedBytes(const Datum& datum) {
    double bytes = 0;
    if (datum.hasItems()) {
        for (const Datum& item : datum.items()) {
            bytes += storedBytes(item);
        }
    } else if (!datum.isTensor()) {
        bytes = datum.is(Datum::Kind::String) ? static_cast<double>(datum.text().size()) : sizeof(double);
    } else if (const auto* sparse = std::get_if<SparseData>(&datum.tensor().storage)) {
        bytes = bytesOfType(sparse->values->type()) + bytesOfType(sparse->indices->type());
    } else if (const auto* strings = std::get_if<StringData>(&datum.tensor().storage)) {
        for (const std::string& text : **strings) {
            bytes += static_cast<double>(text.size() + 2);
        }
    } else if (!datum.tensor().isMissing() && !std::holds_alternative<SplatData>(datum.tensor().storage)) {
        bytes = bytesOfType(datum.type());
    }
    return bytes;
}

PassOption Growth::option() {
    return {.key = "growth",
            .label = "Further growth in MB",
            .help = "What computed constants may add to the file, beyond 1% of its weights.",
            .fallback = Datum::ofInt(0)};
}

Growth::Growth(const Model& model, const PassArguments& arguments) {
    double weights = 0;
    for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
        const Datum* data = model.contains(id) ? constantOf(model, id) : nullptr;
        weights += data ? storedBytes(*data) : 0;
    }
    left_ = std::max(leastGrowth, weights * shareOfWeights) + arguments.at("growth").asFloat() * megabyte;
}

bool Growth::take(double bytes) {
    const bool fits = bytes <= left_;
    left_ -= fits ? bytes : 0;
    hasRefused |= !fits;
    return fits;
}

void Growth::reportRefusal(Rewriter& rewriter) const {
    if (hasRefused) {
        rewriter.report("Some constants are not folded, since the file would grow; growth=N allows N MB more");
    }
}

double Fold::growth(std::span<const Datum> data) const {
    double bytes = -freedBytes;
    for (const Datum& datum : data) {
        bytes += storedBytes(datum);
    }
    return bytes;
}

std::vector<Fold> planFolds(const Model& model, const std::vector<NodeId>& nodes, const TypeOf& typeOf,
                            Growth& growth) {
    const auto fitsInMemory = [&](const Node& node) {
        const double operands = bytesOfValues(node.inputs, typeOf);
        const bool fits =
            bytesOfValues(node.outputs, typeOf) <= mostPassingBytes + growth.left() + widestCast * operands;
        growth.hasRefused |= !fits;
        return fits;
    };
    const auto isSmall = [&](const Node& node) { return bytesOfValues(node.outputs, typeOf) <= bytesOfASmallResult; };
    std::vector<Fold> folds;
    const auto add = [&](const std::vector<NodeId>& group) {
        Fold fold = foldOf(model, group, typeOf);
        const bool fits = growth.take(fold.expectedBytes - fold.freedBytes);
        if (fits && !fold.results.empty()) {
            folds.push_back(std::move(fold));
        }
        return fits;
    };
    for (const std::vector<NodeId>& group : connectedGroups(model, nodesPassing(model, nodes, fitsInMemory))) {
        if (!add(group)) {
            std::ranges::for_each(connectedGroups(model, nodesPassing(model, group, isSmall)), add);
        }
    }
    return folds;
}

std::vector<std::span<const Fold>> inBatches(std::span<const Fold> folds) {
    std::vector<std::span<const Fold>> batches;
    while (!folds.empty()) {
        std::size_t count = 0;
        for (double bytes = 0; count < folds.size() && bytes < bytesOfABatch; ++count) {
            bytes += std::max(folds[count].expectedBytes, folds[count].freedBytes);
        }
        batches.push_back(folds.first(count));
        folds = folds.subspan(count);
    }
    return batches;
}

} // namespace graphloupe::simplification
