#include "widgets/debugger/value_editor.h"

#include "core/base/text.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"
#include "widgets/theme/theme.h"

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
    : type_(std::move(type)), choice_(std::move(choice)), automatic_(std::move(automatic)), source_(new QComboBox) {
    setAccessibleName(name);
    for (int index = automatic_.isEmpty() ? 1 : 0; index < std::ssize(options); ++index) {
        source_->addItem(tr(options[index].title), index);
    }
    source_->setAccessibleName(tr("Source"));
    ignoreWheel(source_);
    source_->setCurrentIndex(source_->findData(optionOf(choice_)));
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(source_, 0, Qt::AlignTop);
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
    auto* rows = new QVBoxLayout(fields_);
    rows->setContentsMargins(0, 0, 0, 0);
    rows->addLayout(row_ = new QHBoxLayout);
    switch (choice_.source) {
    case Source::Automatic: {
        QLabel* label = plainLabel(automatic_);
        theme::setLook(label, theme::Look::Muted);
        label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        row_->addWidget(label);
        break;
    }
    case Source::Literal:
        addText(tr("Literal"), QString::fromStdString(choice_.literal), 1, [this](const QString& text) {
            choice_.literal = text.toStdString();
        })->setPlaceholderText("[[1, 2], [3, 4]]");
        break;
    case Source::File: addFile(); break;
    case Source::Image:
        addFile();
        rows->addLayout(row_ = new QHBoxLayout);
        addImageOptions();
        break;
    case Source::Generator: addGenerator();
    }
    static_cast<QHBoxLayout*>(layout())->addWidget(fields_, 1);
}

QLineEdit* ValueEditor::addText(const QString& name, const QString& text, int stretch,
                                std::function<void(const QString&)> store) {
    auto* field = new QLineEdit;
    field->setMaxLength(INT_MAX);
    field->setText(text);
    field->setAccessibleName(name);
    field->setMinimumWidth(48);
    row_->addWidget(field, stretch);
    connect(field, &QLineEdit::textChanged, this, std::move(store));
    connect(field, &QLineEdit::editingFinished, this, &ValueEditor::edited);
    return field;
}

void ValueEditor::addNumber(const QString& title, double& number) {
    row_->addWidget(plainLabel(title));
    QLineEdit* field =
        addText(title, QString::fromStdString(fmt::to_string(number)), 1,
                [&number](const QString& text) { number = parseDouble(text.toStdString()).value_or(number); });
    // What could not be read gives way to the number in force.
    connect(field, &QLineEdit::editingFinished, field,
            [field, &number] { field->setText(QString::fromStdString(fmt::to_string(number))); });
}

void ValueEditor::addOptions(const QString& name, const QStringList& titles, int current,
                             std::function<void(int)> store) {
    auto* box = new QComboBox;
    ignoreWheel(box);
    box->setAccessibleName(name);
    box->setToolTip(name);
    box->addItems(titles);
    box->setCurrentIndex(current);
    box->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    row_->addWidget(box, 1);
    connect(box, &QComboBox::currentIndexChanged, this, std::move(store));
    connect(box, &QComboBox::currentIndexChanged, this, &ValueEditor::edited);
}

void ValueEditor::addFile() {
    const bool isImage = choice_.source == Source::Image;
    QLineEdit* field =
        addText(tr("File"), toQString(choice_.file), 1, [this](const QString& text) { choice_.file = toPath(text); });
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
    addOptions(tr("Layout"), {tr("Layout by shape"), "NCHW", "NHWC"}, static_cast<int>(image.layout),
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
        addNumber(isNormal                                      ? tr("mean")
                  : generator.kind == Generator::Kind::Constant ? tr("value")
                                                                : tr("from"),
                  generator.low);
    }
    if (isNormal || generator.kind == Generator::Kind::Uniform) {
        addNumber(isNormal ? tr("deviation") : tr("to"), generator.high);
    }
    if (type_.fixedSizes() || (type_.isKnown() && !type_.isTensor())) {
        row_->addStretch(isZeros(generator) ? 1 : 0);
        return;
    }
    row_->addWidget(plainLabel(tr("shape")));
    addText(tr("Shape"),
            generator.sizes ? displayText(fmt::format("[{}]", fmt::join(*generator.sizes, ", "))) : QString(), 2,
            [&generator](const QString& text) { generator.sizes = parseSizes(text); })
        ->setPlaceholderText(type_.shape ? displayText(shapeText(*type_.shape)) : "1, 3, 8");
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
