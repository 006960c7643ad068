#include "core/layout/folds.h"

#include <algorithm>
#include <unordered_map>

namespace graphloupe {
namespace {

constexpr std::size_t tinyGraph = 24;
constexpr std::uint32_t tinyGroup = 3;
// Lengths along the flow, in the scene's units. A laptop shows the first with details, and the second with titles.
constexpr double detailedLength = 1150;
constexpr double outlineLength = 1750;
/// More boxes than this, within those lengths, are too broad to fit.
constexpr std::size_t mostBoxes = 48;

std::uint32_t drawnCount(const Group& group) {
    return group.last - group.first;
}

std::size_t boxesInSight(const GroupTree& tree, const std::vector<bool>& open) {
    std::size_t count = 0;
    for (GroupId id{0}; id.index < tree.size(); ++id.index) {
        const auto isBox = [&](const Member& member) { return member.node || !open[member.group.index]; };
        count += open[id.index] ? std::ranges::count_if(tree[id].members, isBox) : 0;
    }
    return count;
}

/// About how long an open group is along the flow, without laying it out.
double estimatedLength(const Model& model, const GroupTree& tree, const std::vector<bool>& open, GroupId group) {
    constexpr double nodeLength = 80;
    constexpr double foldedLength = 130;
    constexpr double frameLength = 50;
    std::unordered_map<ValueId, double> ends;
    double longest = 0;
    for (const Member& member : tree[group].members) {
        double end = 0;
        const auto comeAfter = [&](ValueId input) { end = std::max(end, ends[input]); };
        if (member.node) {
            std::ranges::for_each(tree.operandsOf(member.node), comeAfter, &GroupTree::Operand::value);
            end += nodeLength;
        } else {
            std::ranges::for_each(tree[member.group].inputs, comeAfter);
            const double folded = tree[member.group].kind == Group::Kind::Shapes ? nodeLength : foldedLength;
            end += open[member.group.index] ? estimatedLength(model, tree, open, member.group) : folded;
        }
        for (const ValueId output : member.node ? model[member.node].outputs : tree[member.group].outputs) {
            ends[output] = end;
        }
        longest = std::max(longest, end);
    }
    return longest + frameLength;
}

} // namespace

std::vector<bool> defaultFolds(const Model& model, const GroupTree& tree) {
    std::vector<bool> open(tree.size(), tree.order().size() <= tinyGraph);
    open.front() = true;
    // All that are in sight and wanted open together or not at all, so that equal layers look alike.
    const auto tryToOpen = [&](double longest, const auto& isWanted) {
        std::vector<bool> next = open;
        for (GroupId id{1}; id.index < tree.size(); ++id.index) {
            const Group& group = tree[id];
            next[id.index] =
                open[id.index] || (open[group.parent.index] && group.kind != Group::Kind::Shapes && isWanted(group));
        }
        if (next == open || boxesInSight(tree, next) > mostBoxes ||
            estimatedLength(model, tree, next, GroupTree::root) > longest) {
            return false;
        }
        open = std::move(next);
        return true;
    };
    // A scope that is most of the model only wraps it.
    const auto isWrapper = [&](const Group& group) {
        return group.kind != Group::Kind::Repeat && drawnCount(group) > tree.order().size() * 3 / 5;
    };
    const auto isAny = [](const Group&) { return true; };
    const auto isTiny = [](const Group& group) { return drawnCount(group) <= tinyGroup; };
    while (tryToOpen(outlineLength, isWrapper) || tryToOpen(detailedLength, isAny) ||
           tryToOpen(detailedLength, isTiny)) {
    }
    return open;
}

std::vector<bool> carryFolds(const GroupTree& before, const std::vector<bool>& wasOpen, const GroupTree& tree) {
    std::unordered_map<std::string_view, GroupId> known;
    for (GroupId id{0}; id.index < before.size(); ++id.index) {
        known.emplace(before[id].key, id);
    }
    const auto wasInSight = [&](GroupId around) { return around && !outermostFolded(before, wasOpen, around); };
    std::vector<bool> open(tree.size());
    std::vector<bool> seen(tree.size());
    for (GroupId id{tree.size()}; id.index-- > 0;) {
        const auto found = known.find(tree[id].key);
        if (found != known.end()) {
            open[id.index] = wasOpen[found->second.index];
            seen[id.index] = wasInSight(before[found->second].parent);
        } else {
            open[id.index] = std::ranges::any_of(tree[id].members, [&](const Member& member) {
                return member.node ? wasInSight(before.groupOf(member.node)) : seen[member.group.index];
            });
            seen[id.index] = open[id.index];
        }
    }
    return open;
}

void unfoldTo(const GroupTree& tree, GroupId group, std::vector<bool>& open) {
    for (; group; group = tree[group].parent) {
        open[group.index] = true;
    }
}

GroupId outermostFolded(const GroupTree& tree, const std::vector<bool>& open, GroupId group) {
    GroupId folded;
    for (; group; group = tree[group].parent) {
        folded = open[group.index] ? folded : group;
    }
    return folded;
}

} // namespace graphloupe
