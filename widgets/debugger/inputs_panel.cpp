#include "widgets/debugger/inputs_panel.h"

#include "core/formats/tensor_files/tensor_files.h"
#include "core/run/input_sizes.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/short_name.h"
#include "widgets/controls/elided_label.h"
#include "widgets/controls/parts.h"
#include "widgets/debugger/value_editor.h"
#include "widgets/document/rows.h"
#include "widgets/theme/theme.h"

#include <QVBoxLayout>
#include <QtWidgets>

namespace graphloupe {
namespace {

QString automaticText(const Model& model, ValueId input) {
    if (model[input].constant) {
        const Datum& stored = *model[input].constant;
        return stored.isTensor() && stored.tensor().isMissing() ? InputsPanel::tr("from the weights file, or random")
                                                                : InputsPanel::tr("its default in the model");
    }
    if (sampleOf(model, input)) {
        return InputsPanel::tr("the sample in the file");
    }
    return displayText(generatorText(suggestedGenerator(model, input), model[input].type.dtype));
}

void addHeading(QBoxLayout& column, const QString& text) {
    auto* heading = new ElidedLabel(ElidedLabel::Kind::Name);
    QFont font = heading->font();
    font.setWeight(QFont::Medium);
    heading->setFont(font);
    heading->setText(text);
    column.addSpacing(column.isEmpty() ? 0 : 12);
    column.addWidget(heading);
}

QFormLayout* addSection(QBoxLayout& column, const QString& heading) {
    addHeading(column, heading);
    auto* form = new QFormLayout;
    form->setVerticalSpacing(4);
    form->setHorizontalSpacing(8);
    column.addLayout(form);
    return form;
}

} // namespace

InputsPanel::InputsPanel(DebugSession& session) : SessionPanel(session), area_(new QScrollArea) {
    area_->setWidgetResizable(true);
    area_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    area_->setAccessibleName(tr("Inputs"));
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(area_);
    connect(&session, &DebugSession::choicesChanged, this, [this] {
        if (!changing_) {
            invalidate();
        }
    });
}

void InputsPanel::change(const std::function<void(RunChoices&)>& edit) {
    // A field that is taken away while it has the focus reports once more.
    if (!changing_) {
        const QScopedValueRollback flag(changing_, true);
        RunChoices choices = session_.choices();
        edit(choices);
        session_.setChoices(std::move(choices));
    }
}

void InputsPanel::refresh() {
    const QScopedValueRollback flag(changing_, true);
    auto* page = new QWidget;
    auto* column = new QVBoxLayout(page);
    column->setContentsMargins(14, 12, 14, 14);
    column->setSpacing(4);
    addInputs(*column);
    addDimensions(*column);
    addSettings(*column);
    column->addStretch(1);
    area_->setWidget(page);
    for (QLabel* label : page->findChildren<QLabel*>("inputError")) {
        label->setVisible(!label->text().isEmpty());
    }
}

QLabel* InputsPanel::errorLabel(ValueId subject) {
    QLabel* label = plainLabel(session_.errorOf(subject));
    label->setObjectName("inputError");
    label->setWordWrap(true);
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    theme::setLook(label, theme::Look::Error);
    connect(&session_, &DebugSession::choicesChecked, label, [this, label, subject] {
        label->setText(session_.errorOf(subject));
        label->setVisible(!label->text().isEmpty());
    });
    return label;
}

void InputsPanel::addInputs(QBoxLayout& column) {
    const Model& model = session_.model();
    for (const ValueId input : model[model.entry].inputs) {
        const std::string& name = model[input].name;
        const auto& chosen = session_.choices().inputs;
        auto* editor =
            new ValueEditor(displayText(name), model[input].type,
                            chosen.contains(name) ? chosen.at(name) : ValueChoice(), automaticText(model, input));
        connect(editor, &ValueEditor::edited, this, [this, editor, name] {
            change([&](RunChoices& choices) { choices.inputs[name] = editor->choice(); });
        });
        addHeading(column, valueName(model, input));
        if (model[input].type.isKnown()) {
            column.addWidget(paragraph(typeLabel(model[input].type), theme::Look::Muted));
        }
        column.addWidget(editor);
        column.addWidget(errorLabel(input));
    }
    if (model[model.entry].inputs.empty()) {
        column.addWidget(plainLabel(tr("This graph has no inputs.")));
    } else if (model[model.entry].inputs.size() > 1) {
        auto* all = new QPushButton(tr("Take All from One File…"));
        connect(all, &QPushButton::clicked, this, [this] {
            chooseFile(this, tr("Inputs by Name"), tensorFileFilter(),
                       [this](const QString& path) { takeAllFrom(path); });
        });
        column.addSpacing(6);
        column.addWidget(all, 0, Qt::AlignLeft);
    }
}

void InputsPanel::takeAllFrom(const QString& path) {
    listing_.start(
        [file = toPath(path)](Progress&) { return readTensorFile(file); },
        [this, path](const std::vector<NamedDatum>& values) {
            const Model& model = session_.model();
            RunChoices choices = session_.choices();
            int found = 0;
            for (const ValueId input : model[model.entry].inputs) {
                if (std::ranges::count(values, model[input].name, &NamedDatum::name) > 0) {
                    choices.inputs[model[input].name] = {.source = ValueChoice::Source::File, .file = toPath(path)};
                    ++found;
                }
            }
            session_.setChoices(std::move(choices));
            session_.tell(tr("The file has %1 of the %2 inputs.").arg(found).arg(model[model.entry].inputs.size()),
                          found > 0 ? Severity::Note : Severity::Warning);
        },
        [this](const QString& error) { session_.tell(error, Severity::Error); });
}

void InputsPanel::addSpinBox(QFormLayout* form, const QString& title, int value, const QString& atZero,
                             std::function<void(RunChoices&, int)> store) {
    auto* box = new QSpinBox;
    ignoreWheel(box);
    box->setAccessibleName(title);
    box->setRange(0, INT_MAX);
    box->setValue(value);
    box->setSpecialValueText(atZero);
    box->setKeyboardTracking(false);
    connect(box, &QSpinBox::valueChanged, this, [this, store = std::move(store)](int number) {
        change([&](RunChoices& choices) { store(choices, number); });
    });
    form->addRow(plainLabel(elideName(title, fontMetrics(), 180)), box);
}

void InputsPanel::addWeights(QFormLayout* form) {
    auto* field = new QLineEdit(toQString(session_.choices().weights));
    field->setAccessibleName(tr("Weights"));
    field->setPlaceholderText(tr("A file, or else random weights"));
    const auto store = [this, field] { change([&](RunChoices& choices) { choices.weights = toPath(field->text()); }); };
    connect(field, &QLineEdit::editingFinished, this, store);
    connect(field->addAction(theme::icon("open"), QLineEdit::TrailingPosition), &QAction::triggered, field,
            [field, store] {
                chooseFile(field, tr("Load Weights"), tensorFileFilter(), [field, store](const QString& path) {
                    field->setText(path);
                    store();
                });
            });
    form->addRow(tr("Weights"), field);
    form->addRow(errorLabel({}));
}

void InputsPanel::addDimensions(QBoxLayout& column) {
    const RunChoices& chosen = session_.choices();
    const auto symbols = symbolicDimensions(session_.model());
    QFormLayout* form = symbols.empty() ? nullptr : addSection(column, tr("Dimensions"));
    for (const std::string& symbol : symbols) {
        addSpinBox(form, displayText(symbol),
                   chosen.dims.contains(symbol) ? static_cast<int>(chosen.dims.at(symbol)) : 0,
                   tr("automatic (usually %1)").arg(defaultDimension(symbol)), [symbol](RunChoices& choices, int size) {
                       choices.dims[symbol] = size;
                       std::erase_if(choices.dims, [](const auto& dim) { return dim.second == 0; });
                   });
    }
}

void InputsPanel::addSettings(QBoxLayout& column) {
    const RunChoices& chosen = session_.choices();
    QFormLayout* form = addSection(column, tr("Run"));
    addSpinBox(form, tr("Seed"), static_cast<int>(chosen.seed), {},
               [](RunChoices& choices, int seed) { choices.seed = seed; });
    addWeights(form);
    addSpinBox(form, tr("Memory (MiB)"), chosen.memoryMiB, tr("a quarter of RAM"),
               [](RunChoices& choices, int size) { choices.memoryMiB = size; });
    auto* widen = new QCheckBox(tr("Keep float16 as float32 between nodes"));
    widen->setToolTip(tr("Stepping rounds to float16 after every node, as the model declares.\n"
                         "ONNX Runtime does not when it runs a whole model on the CPU. Tick this to get its numbers."));
    widen->setChecked(chosen.widen);
    connect(widen, &QCheckBox::toggled, this,
            [this](bool on) { change([on](RunChoices& choices) { choices.widen = on; }); });
    form->addRow(widen);
}

} // namespace graphloupe
