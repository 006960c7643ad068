#pragma once

#include <QWidget>

class QPushButton;

namespace graphloupe {

class Document;
class RowList;

/// The edits so far. A click returns to the state after one.
class HistoryPanel : public QWidget {
    Q_OBJECT

public:
    explicit HistoryPanel(Document& document, QWidget* parent = nullptr);

private:
    void refresh();

    Document& document_;
    RowList* list_;
    QPushButton* save_;
};

} // namespace graphloupe
