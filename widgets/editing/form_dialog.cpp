#include "widgets/editing/form_dialog.h"

#include "core/base/error.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

namespace graphloupe {

FormDialog::FormDialog(const QString& title, const QString& verb, QWidget* parent)
    : QDialog(parent), form_(new QFormLayout), error_(paragraph({}, theme::Look::Error)) {
    setWindowTitle(title);
    setAttribute(Qt::WA_DeleteOnClose);

    error_->hide();
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    buttons->button(QDialogButtonBox::Ok)->setText(verb);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);

    form_->setHorizontalSpacing(14);
    form_->setVerticalSpacing(8);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(18, 16, 18, 16);
    layout->setSpacing(14);
    layout->addStrut(424);
    layout->addWidget(paragraph(title, theme::Look::Title));
    layout->addLayout(form_);
    layout->addWidget(error_);
    layout->addWidget(buttons);
}

QLineEdit* FormDialog::addField(const QString& label, const QString& text, const QString& placeholder) {
    auto* field = new QLineEdit;
    field->setMaxLength(INT_MAX);
    field->setText(text);
    field->setPlaceholderText(placeholder);
    field->selectAll();
    addRow(label, field);
    return field;
}

QCheckBox* FormDialog::addCheckBox(const QString& label, bool checked) {
    auto* box = new QCheckBox(label);
    box->setChecked(checked);
    form_->addRow(box);
    return box;
}

void FormDialog::addRow(const QString& label, QWidget* widget) {
    widget->setAccessibleName(label);
    form_->addRow(plainLabel(label), widget);
    if (!focusWidget()) {
        widget->setFocus();
    }
}

void FormDialog::addWideRow(QWidget* widget) {
    form_->addRow(widget);
}

void FormDialog::addNote(const QString& text) {
    form_->addRow(paragraph(text, theme::Look::Muted));
}

void FormDialog::ask(std::function<void()> submit) {
    submit_ = std::move(submit);
    open();
}

void FormDialog::accept() {
    try {
        submit_();
        QDialog::accept();
    } catch (const Error& error) {
        error_->setText(QString::fromUtf8(error.what()));
        error_->show();
    }
}

QComboBox* dtypeBox(DType current) {
    auto* box = new QComboBox;
    ignoreWheel(box);
    box->setPlaceholderText(FormDialog::tr("unknown"));
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    for (const DType dtype : allDTypes()) {
        box->addItem(QString::fromStdString(dtypeName(dtype)), static_cast<int>(dtype));
    }
    box->setCurrentIndex(box->findData(static_cast<int>(current)));
    return box;
}

DType chosenDType(const QComboBox& box) {
    return static_cast<DType>(box.currentData().toInt());
}

} // namespace graphloupe
