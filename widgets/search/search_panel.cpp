#include "widgets/search/search_panel.h"

#include "widgets/controls/parts.h"
#include "widgets/controls/refresher.h"
#include "widgets/controls/row_list.h"
#include "widgets/document/document.h"
#include "widgets/document/rows.h"

#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QVBoxLayout>

namespace graphloupe {

SearchPanel::SearchPanel(Document& document, QWidget* parent)
    : QWidget(parent), document_(document), field_(searchField(tr("Name or operator"))),
      count_(paragraph({}, theme::Look::Muted)), list_(new RowList(tr("Search results"))) {
    auto* top = new QVBoxLayout;
    top->setContentsMargins(10, 10, 10, 6);
    top->setSpacing(6);
    top->addWidget(field_);
    top->addWidget(count_);
    QBoxLayout* column = tightColumn(this);
    column->addLayout(top);
    column->addWidget(list_, 1);
    setFocusProxy(field_);
    list_->followKeysOf(field_);

    connect(field_, &QLineEdit::textChanged, this, &SearchPanel::search);
    connect(list_, &RowList::picked, this, &SearchPanel::goTo);
    connect(list_, &RowList::opened, this, [this](std::size_t row) {
        goTo(row);
        Q_EMIT left();
    });
    connect(&document, &Document::modelReplaced, this, [this] {
        indexing_.cancel();
        index_.reset();
        search();
    });
    (new Refresher(this, [this] { buildIndex(); }))->follow(&document, &Document::shapesChanged);
    showHits({});
}

void SearchPanel::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Escape) {
        Q_EMIT left();
    } else {
        QWidget::keyPressEvent(event);
    }
}

void SearchPanel::buildIndex() {
    indexing_.start(
        [model = document_.snapshot(), shapes = document_.analysis().shapes()](Progress& progress) {
            return std::make_shared<const SearchIndex>(*model, shapes.get(), progress);
        },
        [this, model = document_.snapshot()](std::shared_ptr<const SearchIndex> index) {
            index_ = std::move(index);
            indexed_ = model;
            search();
        },
        [this](const QString& message) { showFailure(message); });
}

void SearchPanel::search() {
    if (!index_) {
        searching_.cancel();
        showHits({});
        return;
    }
    searching_.start([index = index_, query = field_->text().toStdString()](
                         Progress& progress) { return index->find(query, progress); },
                     [this](std::vector<SearchHit> hits) { showHits(std::move(hits)); },
                     [this](const QString& message) { showFailure(message); });
}

void SearchPanel::showHits(std::vector<SearchHit> hits) {
    hits_ = std::move(hits);
    count_->setText(counted(hits_.size(), "result"));
    count_->setVisible(!hits_.empty());
    const QString help = tr("Every word must match. Regular expressions work, and so do these:\n\n"
                            "op:Conv\nname:layer.*bias$\nattr:axis=-1\ndtype:float16\nshape:3x224x224");
    list_->setEmptyText(field_->text().trimmed().isEmpty() ? help
                        : index_                           ? tr("Nothing matches.\n\n") + help
                                                           : tr("Searching…"));
    list_->setRows(hits_.size(), [this, model = indexed_](std::size_t row) {
        const SearchHit& hit = hits_[row];
        return hit.node    ? nodeRow(*model, hit.node)
               : hit.value ? valueRow(*model, hit.value, document_.analysis().typeOf(hit.value))
                           : graphRow(*model, hit.graph);
    });
}

void SearchPanel::showFailure(const QString& message) {
    showHits({});
    list_->setEmptyText(message);
}

void SearchPanel::goTo(std::size_t row) {
    const SearchHit hit = hits_.at(row);
    if (hit.node) {
        document_.navigation().goTo(hit.node);
    } else if (hit.value) {
        document_.navigation().goTo(hit.value);
    } else {
        document_.navigation().goTo(hit.graph);
    }
}

} // namespace graphloupe
