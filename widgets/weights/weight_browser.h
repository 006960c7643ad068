#pragma once

#include "core/formats/tensor_files/weight_file.h"
#include "widgets/common/job.h"

#include <QSplitter>

class QLabel;
class QLineEdit;
class QTreeView;

namespace graphloupe {

class TensorView;
class WeightTreeModel;

/// A file of weights alone: its tensors as a tree, and the chosen one beside it.
class WeightBrowser : public QSplitter {
    Q_OBJECT

public:
    explicit WeightBrowser(WeightFile file, QWidget* parent = nullptr);

    const WeightFile& file() const { return *file_; }
    /// Puts the keyboard in the filter.
    void startFiltering();
    /// Whether the tree or the tensor is still being read.
    bool isBusy() const;

Q_SIGNALS:
    void notice(const QString& message);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void filter();
    void revealChoice();
    void showBranch(const QModelIndex& index);

    std::shared_ptr<const WeightFile> file_;
    WeightTreeModel* model_;
    QLineEdit* field_;
    QLabel* totals_;
    QTreeView* tree_;
    TensorView* tensor_;
    Job filtering_;
    /// The value last looked at, which stays chosen while the filter leaves it.
    std::optional<std::size_t> chosen_;
};

} // namespace graphloupe
