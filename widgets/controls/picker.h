#pragma once

#include "widgets/controls/row.h"

#include <QDialog>

#include <functional>
#include <vector>

class QLabel;
class QLineEdit;

namespace graphloupe {

class RowList;

/// Asks for one of many rows: type to narrow them down, Enter to choose. It deletes itself when it closes.
class Picker : public QDialog {
    Q_OBJECT

public:
    Picker(const QString& title, std::vector<Row> rows, QWidget* parent);

    /// A few lines under the list about the current row.
    void setDescriptions(std::function<QString(std::size_t)> describe);
    /// Adds a last row that stands for the typed text itself, which then comes by `typed`.
    void allowOther(const QString& detail);
    void setCurrent(std::size_t row);

Q_SIGNALS:
    void chosen(std::size_t row);
    void typed(const QString& text);

private:
    void filter();
    void describe(std::size_t shownRow);
    void choose(std::size_t shownRow);

    std::vector<Row> rows_;
    std::vector<std::size_t> shown_;
    std::function<QString(std::size_t)> describe_;
    QString otherDetail_;
    QLineEdit* field_;
    RowList* list_;
    QLabel* description_;
};

} // namespace graphloupe
