#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/bulk_edits.h"
#include "core/edit/command_text.h"
#include "core/formats/literal.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"
#include "widgets/editing/form_dialog.h"
#include "widgets/editing/prompts.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QSpinBox>

#include <nlohmann/json.hpp>

namespace graphloupe::prompts {
namespace {

using ReadField = std::function<Datum()>;
using ReadKey = std::function<nlohmann::json()>;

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
        box->setRange(static_cast<int>(std::max<std::int64_t>(option.least, INT_MIN)),
                      static_cast<int>(std::min<std::int64_t>(option.most, INT_MAX)));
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

/// Starts with the selection. What is typed instead are names or patterns, and `op:` before an operator.
ReadKey addNodesField(FormDialog& dialog, const PassOption& option, const Document& document) {
    const std::vector<NodeId>& selected = document.navigation().selection().nodes;
    const QString ofSelection =
        selected.empty() ? QString() : FormDialog::tr("the selection (%1)").arg(counted(selected.size(), "node"));
    QLineEdit* field = dialog.addField(displayText(option.label), ofSelection, "op:Gelu, */mlp/*");
    return [field, ofSelection, selector = edits::selectorOf(document.model(), selected)] {
        if (field->text() == ofSelection) {
            return selector;
        }
        nlohmann::json list = nlohmann::json::array();
        for (const QString& item : field->text().split(',', Qt::SkipEmptyParts)) {
            const std::string text = item.trimmed().toStdString();
            list.push_back(text.starts_with("op:") ? nlohmann::json::object({{"op", text.substr(3)}})
                                                   : nlohmann::json(text));
        }
        return list;
    };
}

ReadKey addKeyField(FormDialog& dialog, const PassOption& option, const Document& document) {
    if (option.form == PassOption::Form::Nodes) {
        return addNodesField(dialog, option, document);
    }
    const Model& model = document.model();
    Datum initial = option.suggest ? option.suggest(model) : option.fallback;
    if (option.form == PassOption::Form::Literal) {
        return [read = addOptionField(dialog, option, initial)] { return datumToJson(read()); };
    }
    if (const ValueId value = document.navigation().selection().value();
        value && option.form == PassOption::Form::Value) {
        initial = Datum::ofString(model[value].name);
    }
    const std::string shown = initial.isNone()                  ? ""
                              : initial.is(Datum::Kind::String) ? initial.text()
                                                                : datumText(initial);
    return [field = dialog.addField(displayText(option.label), displayText(shown)), &option] {
        const std::string typed = field->text().trimmed().toStdString();
        const auto number = option.form == PassOption::Form::NameOrNumber ? parseInt(typed) : std::nullopt;
        return number ? nlohmann::json(*number) : nlohmann::json(typed);
    };
}

void queuePass(Document& document, const Pass& pass, nlohmann::json fields) {
    constexpr std::size_t longestShown = 24;
    std::string description(pass.title);
    for (const PassOption& option : pass.options) {
        const nlohmann::json& given = fields.at(std::string(option.key));
        const std::string text = given.is_string() ? given.get<std::string>() : jsonText(given, -1);
        if (!given.is_array() && text.size() <= longestShown && given != datumToJson(option.fallback)) {
            description += fmt::format(", {} {}", option.key, printable(text));
        }
    }
    fields["op"] = std::string(pass.name);
    document.edit(description, [edit = editFromFields(fields)](const Model&) { return std::vector{edit}; });
}

} // namespace

void runPass(Document& document, const Pass& pass, QWidget* parent) {
    if (pass.options.empty()) {
        queuePass(document, pass, nlohmann::json::object());
        return;
    }
    auto* dialog = new FormDialog(displayText(pass.title), FormDialog::tr("Apply"), parent);
    std::map<std::string, ReadKey> keys;
    for (const PassOption& option : pass.options) {
        keys.emplace(option.key, addKeyField(*dialog, option, document));
        dialog->addNote(displayText(option.help));
    }
    dialog->ask([&document, &pass, keys] {
        nlohmann::json fields;
        for (const auto& [key, read] : keys) {
            fields[key] = read();
        }
        queuePass(document, pass, std::move(fields));
    });
}

} // namespace graphloupe::prompts
