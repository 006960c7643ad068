#include "widgets/debugger/value_dialog.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"
#include "widgets/theme/theme.h"

#include <QtWidgets>

namespace graphloupe {
namespace {

Datum makeChecked(const ValueChoice& choice, const ValueDialog::Wanted& wanted) {
    Datum value = makeValue(choice, wanted.name, wanted.type, readImageInput);
    // Another shape may be just what the user wants to try, but another dtype would only fail the next node.
    if (value.isTensor() && wanted.type.isTensor() && wanted.type.dtype != DType::Unknown &&
        value.tensor().dtype != wanted.type.dtype) {
        fail("{} is {}, but this is {}", printable(wanted.name), dtypeName(wanted.type.dtype),
             dtypeName(value.tensor().dtype));
    }
    return value;
}

} // namespace

ValueDialog::ValueDialog(QWidget* parent, const QString& title, const QString& explanation, std::vector<Wanted> wanted,
                         Done done)
    : QDialog(parent), wanted_(std::move(wanted)), done_(std::move(done)), error_(plainLabel()) {
    setWindowTitle(title);
    setAttribute(Qt::WA_DeleteOnClose);
    setMinimumWidth(560);
    auto* layout = new QVBoxLayout(this);
    QLabel* introduction = plainLabel(explanation);
    introduction->setWordWrap(true);
    layout->addWidget(introduction);
    for (const auto& [name, type] : wanted_) {
        QLabel* heading =
            plainLabel(displayText(name) + (type.isKnown() ? " · " + displayText(typeText(type)) : QString()));
        theme::setLook(heading, theme::Look::Heading);
        const bool isLarge = type.shape && type.shape->size() > 1;
        editors_.push_back(
            new ValueEditor(displayText(name), type,
                            {.source = isLarge ? ValueChoice::Source::Generator : ValueChoice::Source::Literal,
                             .generator = {Generator::Kind::Constant}}));
        layout->addSpacing(6);
        layout->addWidget(heading);
        layout->addWidget(editors_.back());
    }
    error_->setObjectName("valueError");
    error_->setWordWrap(true);
    theme::setLook(error_, theme::Look::Error);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    layout->addWidget(error_);
    layout->addStretch();
    layout->addWidget(buttons);
    connect(buttons, &QDialogButtonBox::accepted, this, &ValueDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &ValueDialog::reject);
    connect(this, &QDialog::rejected, this, [this] { reading_.cancel(); });
    if (auto* field = findChild<QLineEdit*>()) {
        field->setFocus();
    }
}

void ValueDialog::accept() {
    error_->clear();
    finishTyping();
    if (std::ranges::any_of(editors_, &ValueEditor::hasError)) {
        return;
    }
    std::vector<ValueChoice> choices;
    std::ranges::transform(editors_, std::back_inserter(choices), &ValueEditor::choice);
    reading_.start(
        [choices, wanted = wanted_](Progress&) {
            std::vector<Datum> values;
            std::ranges::transform(choices, wanted, std::back_inserter(values), makeChecked);
            return values;
        },
        [this](std::vector<Datum> values) {
            done_(std::move(values));
            QDialog::accept();
        },
        [this](const QString& error) { error_->setText(error); });
}

} // namespace graphloupe
