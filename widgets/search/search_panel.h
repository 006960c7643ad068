#pragma once

#include "core/analysis/search.h"
#include "widgets/common/job.h"

#include <QWidget>

class QLabel;
class QLineEdit;

namespace graphloupe {

class Document;
class RowList;

/// Finds nodes, values and functions in all graphs as the user types.
class SearchPanel : public QWidget {
    Q_OBJECT

public:
    explicit SearchPanel(Document& document, QWidget* parent = nullptr);

Q_SIGNALS:
    /// The user is done here, by Enter or Esc.
    void left();

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void buildIndex();
    void search();
    void showHits(std::vector<SearchHit> hits);
    void showFailure(const QString& message);
    void goTo(std::size_t row);

    Document& document_;
    QLineEdit* field_;
    QLabel* count_;
    RowList* list_;
    Snapshot indexed_;
    std::shared_ptr<const SearchIndex> index_;
    std::vector<SearchHit> hits_;
    Job indexing_;
    Job searching_;
};

} // namespace graphloupe
