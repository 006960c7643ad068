#include "widgets/canvas/wanted_folds.h"

#include "core/layout/folds.h"

namespace graphloupe {

void WantedFolds::resetTo(const Scene* scene) {
    tree_ = scene != nullptr ? scene->tree : nullptr;
    open_ = scene != nullptr ? scene->open : std::vector<bool>();
    unfoldAll_ = false;
}

GroupId WantedFolds::foldedGroupOf(NodeId node) const {
    return tree_ ? outermostFolded(*tree_, open_, tree_->groupOf(node)) : GroupId{};
}

bool WantedFolds::setOpen(GroupId group, bool open, bool allWithin) {
    const GroupTree& tree = *tree_;
    const std::vector<bool> before = open_;
    for (GroupId id = group; allWithin && id.index < tree.size(); ++id.index) {
        if (tree[id].first >= tree[group].first && tree[id].last <= tree[group].last) {
            open_[id.index] = open;
        }
    }
    open_[group.index] = open;
    // The root is never folded.
    unfoldTo(tree, open ? group : GroupTree::root, open_);
    return open_ != before;
}

void WantedFolds::openGroupsAround(GroupId group) {
    unfoldTo(*tree_, (*tree_)[group].parent, open_);
}

void WantedFolds::addTo(SceneRequest& request) const {
    request.open = open_;
    request.unfoldAll = unfoldAll_;
}

} // namespace graphloupe
