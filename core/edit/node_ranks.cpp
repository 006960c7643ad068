#include "core/edit/node_ranks.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <limits>
#include <ranges>
#include <unordered_set>

namespace graphloupe::edits {
namespace {

constexpr std::int64_t unranked = std::numeric_limits<std::int64_t>::min();
/// Between neighbours at first. A node that moves between them takes a small step, and leaves room for many more.
constexpr std::int64_t rankGap = std::int64_t{1} << 30;
constexpr std::int64_t rankStep = std::int64_t{1} << 15;

} // namespace

void NodeRanks::rankAnew(GraphId graph) {
    Rank rank = 0;
    for (const NodeId node : model_[graph].nodes) {
        ranks_[node.index] = rank += rankGap;
    }
}

void NodeRanks::prepare(GraphId graph) {
    ranks_.resize(model_.nodeLimit(), unranked);
    if (!runsInOrder_.contains(graph)) {
        // A run or a save would take this order anyway.
        NodeOrder order = executionOrder(model_, graph);
        runsInOrder_[graph] = order.cyclic.empty();
        if (order.cyclic.empty() && order.sorted != model_[graph].nodes) {
            model_.edit(graph).nodes = std::move(order.sorted);
        }
        return rankAnew(graph);
    }
    const std::vector<NodeId>& nodes = model_[graph].nodes;
    const auto isRanked = [&](NodeId node) { return rankOf(node) != unranked; };
    auto first = std::ranges::find_if(nodes, isRanked);
    if (first == nodes.end()) {
        return rankAnew(graph);
    }
    for (; first != nodes.begin(); --first) {
        ranks_[first[-1].index] = rankOf(*first) - rankGap;
    }
    for (auto next = std::find_if(nodes.rbegin(), nodes.rend(), isRanked).base(); next != nodes.end(); ++next) {
        ranks_[next->index] = rankOf(next[-1]) + rankGap;
    }
}

void NodeRanks::putProducerBefore(ValueId value, NodeId user) {
    const GraphId graph = model_[user].graph;
    prepare(graph);
    // In a graph that runs in its order, a node before the user depends on none after it.
    const Rank lowest = runsInOrder_[graph] ? rankOf(user) : unranked;
    std::vector<NodeId> upstream;
    std::unordered_set<NodeId> seen;
    const auto visit = [&](ValueId needed) {
        const NodeId producer = model_[needed].producer;
        if (producer == user) {
            fail("that would make a cycle: '{}' depends on node '{}'", printable(model_[value].name),
                 printable(nodeLabel(model_, user)));
        }
        if (producer && model_[producer].graph == graph && rankOf(producer) > lowest && seen.insert(producer).second) {
            upstream.push_back(producer);
        }
    };
    visit(value);
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
    for (std::size_t next = 0; next < upstream.size(); ++next) {
        std::ranges::for_each(dependencies(model_, upstream[next]), visit);
    }
    std::erase_if(upstream, [&](NodeId node) { return rankOf(node) < rankOf(user); });
    if (!upstream.empty()) {
        moveAllBefore(std::move(upstream), user);
    }
}

void NodeRanks::moveUp(NodeId node) {
    const GraphId graph = model_[node].graph;
    prepare(graph);
    Rank last = unranked;
    for (const ValueId value : dependencies(model_, node)) {
        if (model_[value].producer && model_[value].graph == graph) {
            last = std::max(last, rankOf(model_[value].producer));
        }
    }
    if (last < rankOf(node)) {
        const NodeId next =
            *std::ranges::upper_bound(model_[graph].nodes, last, {}, [&](NodeId other) { return rankOf(other); });
        if (next != node) {
            moveAllBefore({node}, next);
        }
    }
}

void NodeRanks::addBefore(NodeId follower, const std::function<NodeId()>& add) {
    // First without it, since the graph may not run in its order until the node has moved.
    prepare(model_[follower].graph);
    const NodeId node = add();
    prepare(model_[follower].graph);
    moveAllBefore({node}, follower);
}

void NodeRanks::moveAllBefore(std::vector<NodeId> moved, NodeId follower) {
    const GraphId graph = model_[follower].graph;
    std::vector<NodeId>& nodes = model_.edit(graph).nodes;
    const auto rank = [&](NodeId node) { return rankOf(node); };
    std::ranges::sort(moved, {}, rank);
    const auto target = std::ranges::lower_bound(nodes, rankOf(follower), {}, rank);

    // From the back, the nodes between those that move close the gaps.
    auto from = std::ranges::lower_bound(target, nodes.end(), rankOf(moved.back()), {}, rank);
    auto to = from + 1;
    for (const NodeId node : moved | std::views::reverse | std::views::drop(1)) {
        const auto gap = std::ranges::lower_bound(target, from, rankOf(node), {}, rank);
        to = std::move_backward(gap + 1, from, to);
        from = gap;
    }
    std::move_backward(target, from, to);
    std::ranges::copy(moved, target);

    Rank last = target == nodes.begin() ? rankOf(follower) - rankGap : rankOf(target[-1]);
    const Rank step = std::min(rankStep, (rankOf(follower) - last) / (std::ssize(moved) + 1));
    if (step == 0) {
        return rankAnew(graph);
    }
    for (const NodeId node : moved) {
        ranks_[node.index] = last += step;
    }
}

} // namespace graphloupe::edits
