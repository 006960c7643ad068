#pragma once

#include "core/layout/scene.h"

namespace graphloupe {

/// Which groups of the scene on screen should be open. It differs from that scene while the next one is laid out.
class WantedFolds {
public:
    /// Drops all requests. `scene` may be null.
    void resetTo(const Scene* scene);

    bool hasGroup(GroupId group) const { return group.index < open_.size(); }
    bool isOpen(GroupId group) const { return hasGroup(group) && open_[group.index]; }
    bool differFrom(const Scene& scene) const { return open_ != scene.open; }
    /// The outermost folded group around the node, or none.
    GroupId foldedGroupOf(NodeId node) const;

    /// Opening a group also opens those around it. False if nothing changes.
    bool setOpen(GroupId group, bool open, bool allWithin);
    void openGroupsAround(GroupId group);
    /// For a request that comes before the first scene, when the groups are not known yet.
    void setUnfoldAll(bool unfoldAll) { unfoldAll_ = unfoldAll; }

    void addTo(SceneRequest& request) const;

private:
    std::shared_ptr<const GroupTree> tree_;
    /// By group index.
    std::vector<bool> open_;
    bool unfoldAll_ = false;
};

} // namespace graphloupe
