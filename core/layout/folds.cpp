#include "core/layout/folds.h"

#include <algorithm>
#include <unordered_map>

namespace graphloupe {
namespace {

constexpr std::size_t tinyGraph = 50;
constexpr std::size_t smallGraph = 200;
constexpr std::uint32_t tinyGroup = 3;

std::uint32_t drawnCount(const Group& group) {
    return group.last - group.first;
}

} // namespace

std::vector<bool> defaultFolds(const GroupTree& tree) {
    std::vector<bool> open(tree.size(), true);
    for (GroupId id{1}; id.index < tree.size() && tree.order().size() > tinyGraph; ++id.index) {
        const Group& group = tree[id];
        // A scope that is most of the model only wraps it.
        const bool isWrapper = drawnCount(group) > tree.order().size() * 3 / 5;
        const bool isTiny = drawnCount(group) <= tinyGroup && group.depth > 1;
        open[id.index] = tree.order().size() <= smallGraph ? group.kind != Group::Kind::Shapes
                                                           : group.kind == Group::Kind::Scope && (isWrapper || isTiny);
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
