#pragma once

#include "core/layout/group_tree.h"

/// Which groups are open, by group index.
namespace graphloupe {

/// A tiny graph is open. Of any other, as much is open as fits a laptop's screen at once.
std::vector<bool> defaultFolds(const Model& model, const GroupTree& tree);
/// For the tree of an edited model, or one with other options: what was in sight stays in sight.
std::vector<bool> carryFolds(const GroupTree& before, const std::vector<bool>& wasOpen, const GroupTree& tree);
/// Opens the group and all around it.
void unfoldTo(const GroupTree& tree, GroupId group, std::vector<bool>& open);
/// The outermost folded group that is `group` or around it, or none.
GroupId outermostFolded(const GroupTree& tree, const std::vector<bool>& open, GroupId group);

} // namespace graphloupe
