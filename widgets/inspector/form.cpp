#include "widgets/inspector/form.h"

#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"

#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QRegularExpression>
#include <QToolButton>

namespace graphloupe {
namespace {

constexpr int labelWidth = 120;
constexpr const char* committedProperty = "committed";

/// Names and paths have no spaces for a label to wrap at.
QString breakable(const QString& text) {
    static const QRegularExpression place(R"(([/._,:×])(?=\S))");
    return text.size() < 24 ? text : text.left(2000).replace(place, "\\1\u200b");
}

} // namespace

Form::Form() : grid_(new QGridLayout) {
    grid_->setHorizontalSpacing(4);
    grid_->setVerticalSpacing(2);
    grid_->setColumnMinimumWidth(0, 64);
    grid_->setColumnStretch(1, 1);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(14, 12, 10, 14);
    column->addLayout(grid_);
    column->addStretch(1);
}

void Form::title(const QString& text, const QString& subtitle, FillMenu menu) {
    grid_->addWidget(paragraph(breakable(text), theme::Look::Title), row_, 0, 1, 2);
    addMenuButton(tr("Actions"), std::move(menu));
    QLabel* below = paragraph(subtitle, theme::Look::Muted);
    below->setContentsMargins(0, 0, 0, 8);
    grid_->addWidget(below, ++row_, 0, 1, 3);
    ++row_;
}

void Form::section(const QString& heading, const QString& addName, Run add) {
    grid_->setRowMinimumHeight(row_++, 10);
    QLabel* label = plainLabel(heading);
    QFont font = label->font();
    font.setWeight(QFont::Medium);
    label->setFont(font);
    label->setMinimumHeight(24);
    grid_->addWidget(label, row_, 0, 1, 2);
    if (add) {
        QToolButton* button = iconButton("add", addName);
        connect(button, &QToolButton::clicked, this, std::move(add));
        grid_->addWidget(button, row_, 2);
    }
    ++row_;
}

void Form::row(const QString& label, QWidget* widget, const QString& help, FillMenu menu) {
    const int end = menu ? 2 : 3;
    if (label.isEmpty()) {
        grid_->addWidget(widget, row_, 0, 1, end);
    } else {
        QLabel* name = plainLabel(fontMetrics().elidedText(label, Qt::ElideMiddle, labelWidth));
        theme::setLook(name, theme::Look::Muted);
        name->setToolTip(plainToolTip(help.isEmpty() ? label : label + ": " + help));
        name->setFixedHeight(rowHeight(fontMetrics()) + 1);
        name->setContentsMargins(0, 0, 4, 0);
        grid_->addWidget(name, row_, 0, Qt::AlignTop);
        grid_->addWidget(widget, row_, 1, 1, end - 1);
        if (widget->accessibleName().isEmpty() && !qobject_cast<QLabel*>(widget)) {
            widget->setAccessibleName(label);
        }
    }
    addMenuButton(tr("Actions for %1").arg(label.isEmpty() ? widget->accessibleName() : label), std::move(menu));
    // The row below a field stays free for a refusal.
    row_ += qobject_cast<QLineEdit*>(widget) ? 2 : 1;
}

void Form::addMenuButton(const QString& name, FillMenu menu) {
    if (!menu) {
        return;
    }
    QToolButton* button = iconButton("more", name);
    connect(button, &QToolButton::clicked, this, [button, fill = std::move(menu)] {
        auto* popup = new QMenu(button);
        popup->setAttribute(Qt::WA_DeleteOnClose);
        fill(*popup);
        popup->popup(button->mapToGlobal(button->rect().bottomLeft()));
    });
    grid_->addWidget(button, row_, 2, Qt::AlignTop);
}

void Form::fact(const QString& label, const QString& text) {
    if (!text.isEmpty()) {
        QLabel* value = paragraph(breakable(text));
        value->setContentsMargins(5, 4, 0, 4);
        row(label, value);
    }
}

void Form::note(const QString& text) {
    row({}, paragraph(text, theme::Look::Muted));
}

void Form::rows(std::size_t count, const std::function<void(std::size_t)>& addRow) {
    for (std::size_t index = 0; index < std::min(count, rowLimit); ++index) {
        addRow(index);
    }
    if (count > rowLimit) {
        row({}, link({.text = tr("Show more"), .detail = tr("%1 left").arg(count - rowLimit)}, showMore));
    }
}

QLineEdit* Form::field(const QString& text, const QString& placeholder, Commit commit) {
    auto* edit = new QLineEdit(text);
    edit->setPlaceholderText(placeholder);
    edit->setCursorPosition(0);
    connect(edit, &QLineEdit::editingFinished, edit, [edit, text, commit = std::move(commit)] {
        // Leaving a field must not try again what has just been tried.
        if (edit->text() != text && edit->property(committedProperty) != edit->text()) {
            edit->setProperty(committedProperty, edit->text());
            edit->setModified(false);
            commit(edit->text());
        }
    });
    auto* revert = new QAction(edit);
    revert->setShortcut(Qt::Key_Escape);
    revert->setShortcutContext(Qt::WidgetShortcut);
    connect(revert, &QAction::triggered, edit, [edit, text] { edit->setText(text); });
    edit->addAction(revert);
    return edit;
}

bool Form::showRefusal(const QString& reason) {
    for (QLineEdit* edit : findChildren<QLineEdit*>()) {
        if (edit->property(committedProperty) == edit->text() && !edit->isModified()) {
            int row = 0;
            int unused = 0;
            grid_->getItemPosition(grid_->indexOf(edit), &row, &unused, &unused, &unused);
            QLabel* label = paragraph(reason, theme::Look::Error);
            label->setObjectName("refusal");
            grid_->addWidget(label, row + 1, 1, 1, 2);
            theme::setLook(edit, theme::Look::Refused);
            edit->setModified(true);
            connect(edit, &QLineEdit::textChanged, label, [edit, label] {
                theme::setLook(edit, theme::Look::Plain);
                edit->setProperty(committedProperty, {});
                delete label;
            });
            return true;
        }
    }
    return false;
}

QWidget* Form::link(Row row, const QString& below, Run run) {
    auto* both = new QWidget;
    both->setAccessibleName(row.text);
    QLabel* facts = paragraph(breakable(below), theme::Look::Muted);
    facts->setContentsMargins(27, 0, 0, 2);
    QBoxLayout* column = tightColumn(both);
    column->addWidget(link(std::move(row), std::move(run)));
    column->addWidget(facts);
    return both;
}

QWidget* Form::link(Row row, Run run) {
    auto* button = new LinkButton(std::move(row));
    connect(button, &LinkButton::clicked, button, std::move(run));
    return button;
}

} // namespace graphloupe
