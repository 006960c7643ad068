#include "widgets/debugger/value_editor.h"

#include "core/base/text.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"
#include "widgets/theme/theme.h"

#include <QFormLayout>
#include <QtWidgets>

#include <fmt/ranges.h>

namespace graphloupe {
namespace {

using Source = ValueChoice::Source;

struct Option {
    const char* title;
    Source source;
    Generator generator;
};

const std::array<Option, 9> options{{
    {QT_TR_NOOP("Automatic"), Source::Automatic},
    {QT_TR_NOOP("Literal"), Source::Literal},
    {QT_TR_NOOP("File"), Source::File},
    {QT_TR_NOOP("Image"), Source::Image},
    {QT_TR_NOOP("Zeros"), Source::Generator, {Generator::Kind::Constant, 0}},
    {QT_TR_NOOP("Constant"), Source::Generator, {Generator::Kind::Constant, 1}},
    {QT_TR_NOOP("Uniform"), Source::Generator, {Generator::Kind::Uniform, 0, 1}},
    {QT_TR_NOOP("Normal"), Source::Generator, {Generator::Kind::Normal, 0, 1}},
    {QT_TR_NOOP("Counting"), Source::Generator, {Generator::Kind::Count, 0}},
}};

bool isZeros(const Generator& generator) {
    return generator.kind == Generator::Kind::Constant && generator.low == 0;
}

int optionOf(const ValueChoice& choice) {
    const auto found = std::ranges::find_if(options, [&](const Option& option) {
        return option.source == choice.source &&
               (choice.source != Source::Generator || (option.generator.kind == choice.generator.kind &&
                                                       isZeros(option.generator) == isZeros(choice.generator)));
    });
    return static_cast<int>(found - options.begin());
}

std::optional<Sizes> parseSizes(const QString& text) {
    if (text.trimmed().isEmpty()) {
        return std::nullopt;
    }
    Sizes sizes;
    for (const QString& size : text.split(QRegularExpression("\\D+"), Qt::SkipEmptyParts)) {
        sizes.push_back(size.toLongLong());
    }
    return sizes;
}

} // namespace

ValueEditor::ValueEditor(const QString& name, Type type, ValueChoice choice, QString automatic)
    : type_(std::move(type)), choice_(std::move(choice)), source_(new QComboBox),
      automaticLabel_(paragraph(automatic, theme::Look::Muted)), numberError_(paragraph({}, theme::Look::Error)) {
    setAccessibleName(name);
    for (int index = automatic.isEmpty() ? 1 : 0; index < std::ssize(options); ++index) {
        source_->addItem(tr(options[index].title), index);
    }
    source_->setAccessibleName(tr("Source"));
    ignoreWheel(source_);
    source_->setCurrentIndex(source_->findData(optionOf(choice_)));
    auto* top = new QHBoxLayout;
    top->setSpacing(8);
    top->addWidget(source_, 0, Qt::AlignTop);
    top->addWidget(automaticLabel_, 1);
    top->addStretch();
    numberError_->setObjectName("numberError");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(4);
    layout->addLayout(top);
    layout->addWidget(numberError_);
    buildFields();
    connect(source_, &QComboBox::currentIndexChanged, this, &ValueEditor::chooseSource);
}

void ValueEditor::chooseSource() {
    const Option& option = options[source_->currentData().toInt()];
    choice_.source = option.source;
    choice_.generator = {option.generator.kind, option.generator.low, option.generator.high, choice_.generator.sizes};
    buildFields();
    Q_EMIT edited();
}

void ValueEditor::buildFields() {
    if (fields_) {
        // A field that loses the focus would report its text as an edit.
        for (QLineEdit* field : fields_->findChildren<QLineEdit*>()) {
            field->blockSignals(true);
        }
        fields_->setParent(nullptr);
        fields_->deleteLater();
    }
    fields_ = new QWidget;
    form_ = new QFormLayout(fields_);
    form_->setContentsMargins({});
    form_->setVerticalSpacing(4);
    switch (choice_.source) {
    case Source::Automatic: break;
    case Source::Literal: addLiteral(); break;
    case Source::File: addFile(); break;
    case Source::Image:
        addFile();
        addImageOptions();
        break;
    case Source::Generator: addGenerator();
    }
    static_cast<QBoxLayout*>(layout())->insertWidget(1, fields_);
    fields_->setHidden(form_->rowCount() == 0);
    automaticLabel_->setHidden(choice_.source != Source::Automatic);
    numberError_->hide();
}

bool ValueEditor::hasError() const {
    return !numberError_->isHidden();
}

void ValueEditor::addLiteral() {
    QLineEdit* field = addText(tr("Literal"), QString::fromStdString(choice_.literal),
                               [this](const QString& text) { choice_.literal = text.toStdString(); });
    field->setPlaceholderText("[[1, 2], [3, 4]]");
    form_->addRow(field);
}

QLineEdit* ValueEditor::addText(const QString& name, const QString& text, std::function<void(const QString&)> store) {
    auto* field = new QLineEdit;
    field->setMaxLength(INT_MAX);
    field->setText(text);
    field->setAccessibleName(name);

    connect(field, &QLineEdit::textChanged, this, std::move(store));
    connect(field, &QLineEdit::editingFinished, this, &ValueEditor::edited);
    return field;
}

void ValueEditor::addNumber(const QString& title, double& number) {
    QLineEdit* field = addText(title, QString::fromStdString(fmt::to_string(number)), [&number](const QString& text) {
        number = parseDouble(text.trimmed().toStdString()).value_or(number);
    });
    field->setObjectName("number");
    form_->addRow(title, field);
    connect(field, &QLineEdit::editingFinished, this, &ValueEditor::checkNumbers);
}

void ValueEditor::checkNumbers() {
    numberError_->hide();
    for (const QLineEdit* field : fields_->findChildren<QLineEdit*>("number")) {
        if (!parseDouble(field->text().trimmed().toStdString())) {
            numberError_->setText(tr("'%1' is not a number such as 0.5, so it is not used.").arg(field->text()));
            numberError_->show();
        }
    }
}

void ValueEditor::addOptions(const QString& name, const QStringList& titles, int current,
                             std::function<void(int)> store) {
    auto* box = new QComboBox;
    ignoreWheel(box);
    box->setAccessibleName(name);

    box->addItems(titles);
    box->setCurrentIndex(current);
    form_->addRow(name, box);
    connect(box, &QComboBox::currentIndexChanged, this, std::move(store));
    connect(box, &QComboBox::currentIndexChanged, this, &ValueEditor::edited);
}

void ValueEditor::addFile() {
    const bool isImage = choice_.source == Source::Image;
    QLineEdit* field =
        addText(tr("File"), toQString(choice_.file), [this](const QString& text) { choice_.file = toPath(text); });
    form_->addRow(field);
    field->setPlaceholderText(isImage ? ".png, .jpg" : ".npy, .npz, .pt, .pb, .bin, .csv");
    connect(field->addAction(theme::icon("open"), QLineEdit::TrailingPosition), &QAction::triggered, field, [=, this] {
        chooseFile(field, tr("Choose a File"),
                   isImage
                       ? tr("Images (*.png *.jpg *.jpeg *.bmp *.gif *.webp *.ppm *.pgm *.tif *.tiff);;All files (*)")
                       : tensorFileFilter(),
                   [this, field](const QString& path) {
                       field->setText(path);
                       Q_EMIT edited();
                   });
    });
}

void ValueEditor::addImageOptions() {
    ImageOptions& image = choice_.image;
    addOptions(tr("Resize"), {tr("Stretch"), tr("Crop the centre"), tr("Pad with black")},
               static_cast<int>(image.resize),
               [&image](int index) { image.resize = static_cast<ImageOptions::Resize>(index); });
    addOptions(tr("Layout"), {tr("By the shape"), "NCHW", "NHWC"}, static_cast<int>(image.layout),
               [&image](int index) { image.layout = static_cast<ImageOptions::Layout>(index); });
    QStringList titles;
    for (const ImagePreset& preset : imagePresets()) {
        titles << displayText(preset.title);
    }
    const auto current = std::ranges::find(imagePresets(), image.preset, &ImagePreset::name) - imagePresets().begin();
    addOptions(tr("Normalisation"), titles, static_cast<int>(current),
               [&image](int index) { image.preset = imagePresets()[index].name; });
}

void ValueEditor::addGenerator() {
    Generator& generator = choice_.generator;
    const bool isNormal = generator.kind == Generator::Kind::Normal;
    if (!isZeros(generator)) {
        addNumber(isNormal                                      ? tr("Mean")
                  : generator.kind == Generator::Kind::Constant ? tr("Value")
                                                                : tr("From"),
                  generator.low);
    }
    if (isNormal || generator.kind == Generator::Kind::Uniform) {
        addNumber(isNormal ? tr("Deviation") : tr("To"), generator.high);
    }
    if (type_.fixedSizes() || (type_.isKnown() && !type_.isTensor())) {

        return;
    }
    QLineEdit* field = addText(
        tr("Shape"), generator.sizes ? displayText(fmt::format("[{}]", fmt::join(*generator.sizes, ", "))) : QString(),
        [&generator](const QString& text) { generator.sizes = parseSizes(text); });
    field->setPlaceholderText(type_.shape ? displayText(shapeText(*type_.shape)) : "1, 3, 8");
    form_->addRow(tr("Shape"), field);
}

void chooseFile(QWidget* parent, const QString& title, const QString& filter,
                std::function<void(const QString&)> chosen) {
    auto* dialog = new QFileDialog(parent, title, {}, filter);
    dialog->setFileMode(QFileDialog::ExistingFile);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(dialog, &QFileDialog::fileSelected, parent, std::move(chosen));
    dialog->open();
}

QString tensorFileFilter() {
    return ValueEditor::tr("Tensor files (*.npy *.npz *.pb *.pt *.pth *.bin *.raw *.safetensors *.ckpt *.csv *.tsv "
                           "*.txt *.json);;All files (*)");
}

} // namespace graphloupe
