#include "widgets/weights/weight_tree_model.h"

#include "core/base/text.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"

namespace graphloupe {

WeightTreeModel::WeightTreeModel(std::shared_ptr<const WeightFile> file, QObject* parent)
    : QAbstractItemModel(parent), file_(std::move(file)), tree_(std::span<const NamedDatum>()) {}

void WeightTreeModel::setTree(WeightTree tree) {
    beginResetModel();
    tree_ = std::move(tree);
    endResetModel();
}

const WeightTree::Branch& WeightTreeModel::branchAt(const QModelIndex& index) const {
    return tree_.branches[index.isValid() ? index.internalId() : 0];
}

QModelIndex WeightTreeModel::indexOf(std::size_t branch) const {
    return branch == 0 ? QModelIndex() : createIndex(static_cast<int>(tree_.branches[branch].row), 0, branch);
}

QModelIndex WeightTreeModel::index(int row, int column, const QModelIndex& parent) const {
    return hasIndex(row, column, parent) ? indexOf(branchAt(parent).children[row]) : QModelIndex();
}

QModelIndex WeightTreeModel::parent(const QModelIndex& child) const {
    return indexOf(branchAt(child).parent);
}

int WeightTreeModel::rowCount(const QModelIndex& parent) const {
    return static_cast<int>(branchAt(parent).children.size());
}

QVariant WeightTreeModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    const WeightTree::Branch& branch = branchAt(index);
    const Datum* value = branch.entry ? &file_->entries[*branch.entry].value : nullptr;
    Row row{.icon = theme::icon(!value              ? "group"
                                : value->isTensor() ? "weight"
                                                    : "value",
                                theme::Color::MutedText),
            .text = branch.label.empty() ? tr("(no name)") : displayText(branch.label),
            .isName = true};
    if (value) {
        row.detail = displayText(entryText(*value));
    } else if (branch.tensors > 0) {
        row.detail = counted(branch.tensors, "tensor") + " · " + displayText(byteCountText(branch.bytes));
    }
    return row.data(role);
}

} // namespace graphloupe
