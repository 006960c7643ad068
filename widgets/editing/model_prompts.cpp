#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/text_file.h"
#include "core/edit/command_text.h"
#include "core/edit/edits.h"
#include "core/formats/literal.h"
#include "core/formats/tensor_files/tensor_files.h"
#include "core/ir/lookup.h"
#include "widgets/common/plain_text.h"
#include "widgets/document/rows.h"
#include "widgets/editing/form_dialog.h"
#include "widgets/editing/prompts.h"
#include "widgets/editing/typed_text.h"
#include "widgets/theme/theme.h"

#include <QComboBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QRegularExpression>

#include <nlohmann/json.hpp>

namespace graphloupe::prompts {
namespace {

QString tr(const char* text) {
    return FormDialog::tr(text);
}

QString beside(const Document& document, const QString& name = {}) {
    return toQString(document.storage().path().parent_path() / toPath(name));
}

QLineEdit* addOpenField(FormDialog& dialog, const Document& document, const QString& label,
                        const QString& placeholder) {
    QLineEdit* file = dialog.addField(label, {}, placeholder);
    QAction* browse = file->addAction(theme::icon("open"), QLineEdit::TrailingPosition);
    browse->setText(tr("Browse"));
    QObject::connect(browse, &QAction::triggered, &dialog, [&document, &dialog, file] {
        file->setText(QFileDialog::getOpenFileName(&dialog, tr("Choose a file"), beside(document)));
    });
    return file;
}

QString namesOf(const Model& model, const std::vector<ValueId>& values) {
    QStringList names;
    for (const ValueId value : values) {
        names.append(displayText(model[value].name));
    }
    return names.join(", ");
}

std::vector<ValueId> valuesNamed(const Document& document, const QString& names) {
    std::vector<ValueId> values;
    for (const QString& name : names.split(',', Qt::SkipEmptyParts)) {
        values.push_back(findValue(document.model(), name.trimmed().toStdString(), document.navigation().shownGraph()));
    }
    return values;
}

/// The files that it names get their full paths, since the history is replayed and saved in other folders.
std::vector<Edit> readScript(const std::filesystem::path& path) {
    std::vector<Edit> script = parseEditScript(readTextFile(path));
    for (Edit& edit : script) {
        nlohmann::json fields = parseJson(*edit.json);
        for (const char* place : {"/to/file", "/file"}) {
            if (const nlohmann::json::json_pointer file(place); fields.contains(file) && fields[file].is_string()) {
                fields[file] = (path.parent_path() / fields[file].get<std::string>()).string();
                edit.json = std::make_shared<const std::string>(jsonText(fields, -1));
            }
        }
    }
    return script;
}

} // namespace

void addInput(Document& document, QWidget* parent) {
    auto* dialog = new FormDialog(tr("Add an input"), tr("Add"), parent);
    QLineEdit* name = dialog->addField(tr("Name"));
    QComboBox* dtype = dtypeBox(DType::Float32);
    dialog->addRow(tr("Dtype"), dtype);
    QLineEdit* shape = dialog->addField(tr("Shape"), {}, "batch, 3, 224, 224");
    dialog->ask([&document, name, dtype, shape] {
        document.edit([graph = document.navigation().shownGraph(), name = name->text().toStdString(),
                       type = Type::tensor(chosenDType(*dtype), parseShapeField(shape->text()))](const Model& model) {
            return edits::addInput(model, graph, name, type);
        });
    });
}

void addMetadata(Document& document, QWidget* parent) {
    auto* dialog = new FormDialog(tr("Add metadata"), tr("Add"), parent);
    QLineEdit* key = dialog->addField(tr("Key"));
    QLineEdit* value = dialog->addField(tr("Value"));
    dialog->ask([&document, key, value] {
        document.edit([key = key->text().toStdString(), value = value->text().toStdString()](const Model&) {
            return edits::setMetadata(key, value);
        });
    });
}

void setConstant(Document& document, ValueId value, QWidget* parent) {
    const Datum* current = constantOf(document.model(), value);
    const Type wanted = current ? current->type() : document.analysis().typeOf(value);
    auto* dialog =
        new FormDialog((current ? tr("Replace %1") : tr("Make %1 a constant")).arg(valueLabel(document.model(), value)),
                       current ? tr("Replace") : tr("Make Constant"), parent);
    QLineEdit* literal = dialog->addField(
        tr("Literal"), current && fitsInField(*current) ? fieldText(*current) : QString(), "0.5 or [[1, 2], [3, 4]]");
    QLineEdit* file = addOpenField(*dialog, document, tr("Or a file"), ".npy, .npz, .pt, .pb or .safetensors");
    dialog->addNote(tr("It is %1 now.").arg(wanted.isKnown() ? typeLabel(wanted) : tr("of an unknown type")));
    dialog->ask([&document, value, literal, file, wanted, isConstant = current != nullptr] {
        const std::filesystem::path path = toPath(file->text().trimmed());
        const Datum typed = path.empty() ? parseField(literal->text(), wanted) : Datum();
        document.edit([=](const Model& model) {
            if (isConstant) {
                return path.empty() ? edits::setWeight(model, value, typed)
                                    : edits::setWeightFromFile(model, value, path);
            }
            return edits::freeze(model, value, path.empty() ? typed : readTensorValue(path, model[value].name, wanted));
        });
    });
}

void exportWeight(Document& document, ValueId value, QWidget* parent) {
    static const QRegularExpression unsafe(R"([^\w.-]+)");
    const QString path = QFileDialog::getSaveFileName(
        parent, tr("Export weight"),
        beside(document, valueLabel(document.model(), value).replace(unsafe, "_") + ".npy"),
        tr("Tensor files (*.npy *.npz *.pb *.csv)"));
    if (!path.isEmpty()) {
        document.tasks().run(tr("Exporting"), [value, path](const Snapshot& model, Progress& progress) {
            const Datum* data = constantOf(*model, value);
            writeTensorFile(toPath(path), (*model)[value].name, data ? *data : (*model)[value].constant.value(),
                            progress);
            return TaskQueue::Outcome{tr("Exported %1").arg(path)};
        });
    }
}

void extractBetween(Document& document, QWidget* parent) {
    const Model& model = document.model();
    const Graph& graph = model[document.navigation().shownGraph()];
    const std::vector<ValueId>& picked = document.navigation().selection().values;
    auto* dialog = new FormDialog(tr("Extract between values"), tr("Extract"), parent);
    QLineEdit* inputs = dialog->addField(tr("Inputs"), namesOf(model, graph.inputs));
    QLineEdit* outputs = dialog->addField(tr("Outputs"), namesOf(model, picked.empty() ? graph.outputs : picked));
    dialog->addNote(tr("Names, with commas between them. The part between them opens in a new tab."));
    dialog->ask([&document, inputs, outputs] {
        document.edit([from = valuesNamed(document, inputs->text()), to = valuesNamed(document, outputs->text())](
                          const Model& current) { return edits::extract(current, from, to); });
    });
}

void mergeModel(Document& document, QWidget* parent) {
    auto* dialog = new FormDialog(tr("Merge with a model"), tr("Merge"), parent);
    QLineEdit* file = addOpenField(*dialog, document, tr("File"), {});
    auto* place = new QComboBox;
    place->addItem(tr("In front of this model"), "front");
    place->addItem(tr("Behind this model"), "back");
    dialog->addRow(tr("Place"), place);
    QLineEdit* pairs = dialog->addField(tr("Connect"), {}, "pixels = x");
    dialog->addNote(tr("An output of the first model = an input of the second, with commas between pairs."));
    dialog->ask([&document, file, place, pairs] {
        const std::filesystem::path path = document.storage().path().parent_path() / toPath(file->text().trimmed());
        if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) {
            fail("choose the file of a model");
        }
        nlohmann::json fields{{"op", "merge"},
                              {"file", std::filesystem::absolute(path).string()},
                              {"at", place->currentData().toString().toStdString()}};
        for (const QString& pair : pairs->text().split(',', Qt::SkipEmptyParts)) {
            if (!pair.contains('=')) {
                fail("'{}' needs a = between an output and an input", pair.trimmed().toStdString());
            }
            fields["connect"][pair.section('=', 0, 0).trimmed().toStdString()] =
                pair.section('=', 1).trimmed().toStdString();
        }
        document.edit("Merge with " + path.filename().string(),
                      [edit = editFromFields(fields)](const Model&) { return std::vector{edit}; });
    });
}

void saveEditScript(Document& document, QWidget* parent) {
    const QString path = QFileDialog::getSaveFileName(parent, tr("Save the history as an edit script"),
                                                      beside(document, "edits.json"), tr("Edit scripts (*.json)"));
    if (!path.isEmpty()) {
        document.tasks().run(tr("Saving"),
                             [path, edits = document.history().appliedEdits()](const Snapshot&, Progress&) {
                                 writeFileAtomically(toPath(path), editScriptText(edits));
                                 return TaskQueue::Outcome{tr("Saved %1").arg(path)};
                             });
    }
}

void applyEditScript(Document& document, QWidget* parent) {
    const std::filesystem::path path = toPath(QFileDialog::getOpenFileName(
        parent, tr("Apply an edit script"), beside(document), tr("Edit scripts (*.json)")));
    if (!path.empty()) {
        document.edit("Apply " + path.filename().string(), [path](const Model&) { return readScript(path); });
    }
}

} // namespace graphloupe::prompts
