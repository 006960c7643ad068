#pragma once

#include "core/analysis/weight_tree.h"
#include "core/formats/tensor_files/weight_file.h"

#include <QAbstractItemModel>

namespace graphloupe {

/// A WeightTree, for a RowDelegate.
class WeightTreeModel : public QAbstractItemModel {
public:
    WeightTreeModel(std::shared_ptr<const WeightFile> file, QObject* parent);

    void setTree(WeightTree tree);
    const WeightTree& tree() const { return tree_; }
    /// The root for an invalid index.
    const WeightTree::Branch& branchAt(const QModelIndex& index) const;
    QModelIndex indexOf(std::size_t branch) const;

    QModelIndex index(int row, int column, const QModelIndex& parent) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex&) const override { return 1; }
    QVariant data(const QModelIndex& index, int role) const override;

private:
    std::shared_ptr<const WeightFile> file_;
    WeightTree tree_;
};

} // namespace graphloupe
