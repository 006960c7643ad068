#pragma once

#include "widgets/controls/row.h"

#include <QListView>

#include <functional>

namespace graphloupe {

/// A list of any length, whose rows are made as they come into sight.
class RowList : public QListView {
    Q_OBJECT

public:
    explicit RowList(const QString& accessibleName, QWidget* parent = nullptr);

    void setRows(std::size_t count, std::function<Row(std::size_t)> rowAt);
    std::size_t count() const;
    /// Shown while there are no rows.
    void setEmptyText(const QString& text);
    /// Without emitting `picked`.
    void setCurrentRow(std::size_t row);
    /// Up, Down, Page Up, Page Down and Enter in `field` then work on this list.
    void followKeysOf(QWidget* field);

Q_SIGNALS:
    /// By a click or by the arrow keys.
    void picked(std::size_t row);
    /// By Enter or a double click.
    void opened(std::size_t row);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    class Rows;
    Rows* rows_;
    QWidget* field_ = nullptr;
    QString emptyText_;
};

} // namespace graphloupe
