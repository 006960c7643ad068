#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/edits.h"
#include "widgets/common/plain_text.h"
#include "widgets/editing/form_dialog.h"
#include "widgets/editing/prompts.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QSpinBox>

namespace graphloupe::prompts {
namespace {

using ReadField = std::function<Datum()>;

ReadField addTextField(FormDialog& dialog, const PassOption& option, const Datum& initial) {
    const bool isText = option.kind == Type::Kind::String;
    const std::string shown = initial.isNone() ? "" : isText ? initial.text() : datumText(initial);
    QLineEdit* field = dialog.addField(displayText(option.label), displayText(shown));
    return [field, isText, &option] {
        const std::string typed = field->text().toStdString();
        const std::optional<double> number = parseDouble(typed);
        if (!isText && !number) {
            fail("{} must be a number", option.label);
        }
        return isText ? Datum::ofString(typed) : Datum::ofFloat(*number);
    };
}

ReadField addOptionField(FormDialog& dialog, const PassOption& option, const Datum& initial) {
    const QString label = displayText(option.label);
    if (option.kind == Type::Kind::Bool) {
        QCheckBox* box = dialog.addCheckBox(label, !initial.isNone() && initial.asBool());
        return [box] { return Datum::ofBool(box->isChecked()); };
    }
    if (option.kind == Type::Kind::Int) {
        auto* box = new QSpinBox;
        box->setRange(static_cast<int>(option.least), static_cast<int>(option.most));
        box->setValue(initial.isNone() ? box->minimum() : static_cast<int>(initial.asInt()));
        dialog.addRow(label, box);
        return [box] { return Datum::ofInt(box->value()); };
    }
    if (option.choices.empty()) {
        return addTextField(dialog, option, initial);
    }
    auto* box = new QComboBox;
    for (const std::string_view choice : option.choices) {
        box->addItem(displayText(choice));
    }
    box->setCurrentText(initial.isNone() ? QString() : displayText(initial.text()));
    dialog.addRow(label, box);
    return [box] { return Datum::ofString(box->currentText().toStdString()); };
}

void queuePass(Document& document, const Pass& pass, PassArguments arguments) {
    document.edit(
        [&pass, arguments = std::move(arguments)](const Model&) { return edits::runPass(pass.name, arguments); });
}

} // namespace

void runPass(Document& document, const Pass& pass, QWidget* parent) {
    if (pass.options.empty()) {
        queuePass(document, pass, {});
        return;
    }
    auto* dialog = new FormDialog(displayText(pass.title), FormDialog::tr("Apply"), parent);
    std::map<std::string, ReadField> fields;
    for (const PassOption& option : pass.options) {
        fields.emplace(option.key, addOptionField(*dialog, option,
                                                  option.suggest ? option.suggest(document.model()) : option.fallback));
        dialog->addNote(displayText(option.help));
    }
    dialog->ask([&document, &pass, fields] {
        PassArguments arguments;
        for (const auto& [key, read] : fields) {
            arguments.emplace(key, read());
        }
        queuePass(document, pass, std::move(arguments));
    });
}

} // namespace graphloupe::prompts
