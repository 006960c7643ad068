#pragma once

#include "core/layout/group_tree.h"
#include "widgets/controls/row.h"

#include <QAbstractItemModel>

#include <deque>

namespace graphloupe {

class Document;

/// One graph as a tree: its inputs, its groups and nodes as the canvas has them, its outputs, weights and the model's
/// other graphs. A branch's rows are made when they are first asked for.
class OutlineModel : public QAbstractItemModel {
public:
    enum class Folder : std::uint8_t { None, Inputs, Outputs, Weights, Graphs };

    /// One of these says what the row is.
    struct Element {
        Folder folder = Folder::None;
        GroupId group;
        NodeId node;
        ValueId value;
        GraphId graph;

        bool operator==(const Element&) const = default;
    };

    OutlineModel(const Document& document, QObject* parent);

    /// `groups` must be of `model`. Null empties the tree.
    void reset(Snapshot model, std::shared_ptr<const GroupTree> groups);
    Element elementAt(const QModelIndex& index) const;
    QModelIndex indexOf(GroupId group) const;
    QModelIndex indexOf(NodeId node) const;
    /// Of a folder or a group, and the same after an edit. Empty for other rows.
    QString keyOf(const QModelIndex& index) const;

    QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    QModelIndex parent(const QModelIndex& index) const override;
    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& = {}) const override { return 1; }
    QVariant data(const QModelIndex& index, int role) const override;

private:
    struct Item {
        Element element;
        Item* parent = nullptr;
        int row = 0;
        std::optional<std::vector<Item*>> children;
    };

    Item& itemAt(const QModelIndex& index) const;
    const std::vector<Item*>& childrenOf(Item& item) const;
    std::vector<Element> contentsOf(const Element& element) const;
    std::vector<Element> contentsOf(Folder folder) const;
    QModelIndex find(const QModelIndex& parent, const Element& element) const;
    Row rowOf(Item& item) const;

    const Document& document_;
    Snapshot model_;
    std::shared_ptr<const GroupTree> groups_;
    mutable std::deque<Item> items_;
};

} // namespace graphloupe
