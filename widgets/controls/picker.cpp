#include "widgets/controls/picker.h"

#include "widgets/controls/parts.h"
#include "widgets/controls/row_list.h"

#include <QLabel>
#include <QLineEdit>
#include <QVBoxLayout>

namespace graphloupe {

Picker::Picker(const QString& title, std::vector<Row> rows, QWidget* parent)
    : QDialog(parent), rows_(std::move(rows)), field_(searchField(tr("Type to filter"))), list_(new RowList(title)),
      description_(paragraph({}, theme::Look::Muted)) {
    setWindowTitle(title);
    setAttribute(Qt::WA_DeleteOnClose);
    resize(560, 460);
    list_->setEmptyText(tr("Nothing matches."));
    list_->followKeysOf(field_);
    description_->setFixedHeight(4 * fontMetrics().lineSpacing());
    description_->setAlignment(Qt::AlignTop);
    description_->hide();

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(14, 12, 14, 14);
    layout->setSpacing(10);
    layout->addWidget(paragraph(title, theme::Look::Title));
    layout->addWidget(field_);
    layout->addWidget(list_, 1);
    layout->addWidget(description_);

    connect(field_, &QLineEdit::textChanged, this, &Picker::filter);
    connect(list_, &RowList::picked, this, &Picker::describe);
    connect(list_, &RowList::opened, this, &Picker::choose);
    // A click is needed to read a description; without one it might as well choose.
    connect(list_, &QListView::clicked, this, [this](const QModelIndex& index) {
        if (!describe_) {
            choose(static_cast<std::size_t>(index.row()));
        }
    });
    filter();
}

void Picker::setDescriptions(std::function<QString(std::size_t)> describe) {
    describe_ = std::move(describe);
    description_->show();
    filter();
}

void Picker::allowOther(const QString& detail) {
    otherDetail_ = detail;
}

void Picker::setCurrent(std::size_t row) {
    list_->setCurrentRow(row);
    describe(row);
}

void Picker::filter() {
    const QString typed = field_->text().trimmed();
    const QStringList words = typed.split(' ', Qt::SkipEmptyParts);
    shown_.clear();
    for (std::size_t index = 0; index < rows_.size(); ++index) {
        const Row& row = rows_[index];
        if (std::ranges::all_of(words, [&](const QString& word) {
                return row.text.contains(word, Qt::CaseInsensitive) || row.detail.contains(word, Qt::CaseInsensitive);
            })) {
            shown_.push_back(index);
        }
    }
    const auto distance = [&](std::size_t index) {
        const QString& text = rows_[index].text;
        const int exactness = text.size() == typed.size() ? 0 : 1;
        return text.startsWith(typed, Qt::CaseInsensitive) ? exactness : 2;
    };
    std::ranges::stable_sort(shown_, {}, distance);
    const bool other = !otherDetail_.isEmpty() && words.size() == 1 && (shown_.empty() || distance(shown_[0]) != 0);
    list_->setRows(shown_.size() + (other ? 1 : 0), [this, typed](std::size_t row) {
        return row < shown_.size() ? rows_[shown_[row]] : Row{.text = typed, .detail = otherDetail_};
    });
    setCurrent(0);
}

void Picker::describe(std::size_t shownRow) {
    description_->setText(describe_ && shownRow < shown_.size() ? describe_(shown_[shownRow]) : QString());
}

void Picker::choose(std::size_t shownRow) {
    if (!isVisible()) {
        return;
    }
    accept();
    if (shownRow < shown_.size()) {
        Q_EMIT chosen(shown_[shownRow]);
    } else {
        Q_EMIT typed(field_->text().trimmed());
    }
}

} // namespace graphloupe
