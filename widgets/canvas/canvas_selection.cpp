#include "widgets/canvas/canvas_selection.h"

namespace graphloupe {

GroupId CanvasSelection::group() const {
    const std::vector<NodeId>& nodes = current_.nodes;
    if (!layout_.scene() || nodes.size() < 2 || !current_.values.empty()) {
        return {};
    }
    const GroupTree& tree = *layout_.scene()->tree;
    GroupId around = tree.groupOf(nodes.front());
    while (around && tree[around].nodeCount < nodes.size()) {
        around = tree[around].parent;
    }
    const bool isWhole = around && around != GroupTree::root && tree[around].nodeCount == nodes.size() &&
                         std::ranges::all_of(nodes, [&](NodeId node) { return tree.contains(around, node); });
    return isWhole ? around : GroupId{};
}

Placed CanvasSelection::box() const {
    if (current_.isEmpty()) {
        return {};
    }
    if (const GroupId selected = group()) {
        return layout_.boxOf(selected);
    }
    return current_.nodes.empty() ? layout_.boxOf(current_.values.back()) : layout_.boxOf(current_.nodes.back());
}

Selection CanvasSelection::contentsOf(const Box& box) const {
    Selection contents = box.group  ? Selection{layout_.scene()->tree->nodesIn(box.group)}
                         : box.node ? Selection::of(box.node)
                                    : Selection::of(box.value);
    // The picture may still show what an edit has just removed.
    const Model& model = *layout_.model();
    std::erase_if(contents.nodes, [&](NodeId node) { return !model.contains(node); });
    std::erase_if(contents.values, [&](ValueId value) { return !model.contains(value); });
    return contents;
}

void CanvasSelection::set(const Selection& selection) {
    current_ = selection;
    Q_EMIT changed();
}

void CanvasSelection::setByUser(const Selection& selection) {
    if (selection != current_) {
        set(selection);
        Q_EMIT changedByUser();
    }
}

} // namespace graphloupe
