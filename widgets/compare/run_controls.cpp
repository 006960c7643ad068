#include "widgets/compare/run_controls.h"

#include "core/base/text.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"
#include "widgets/debugger/image_input.h"

#include <QCheckBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QRegularExpressionValidator>
#include <QSpinBox>

namespace graphloupe {
namespace {

constexpr int mostGeneratedSamples = 99'999;

} // namespace

RunControls::RunControls(Comparison& comparison) : comparison_(comparison), sampleCount_(new QSpinBox) {
    addToleranceField(tr("rtol"), relativeTolerance_);
    addToleranceField(tr("atol"), absoluteTolerance_);
    NumericOptions& options = comparison.options;
    const std::array needInnerValues{
        addSwitch(tr("Isolate nodes"),
                  tr("Feed each node with the other model's values, so that only a node that makes an error shows one"),
                  options.isolated),
        addSwitch(tr("Rank layers"),
                  tr("Measure what each layer's error costs at the outputs. Takes a run for each layer"),
                  options.ranks)};
    QCheckBox* outputsOnly = addSwitch(tr("Outputs only"), tr("Let only the outputs decide"), options.outputsOnly);
    connect(outputsOnly, &QCheckBox::toggled, this, [needInnerValues](bool isOn) {
        for (QCheckBox* box : needInnerValues) {
            box->setChecked(box->isChecked() && !isOn);
            box->setEnabled(!isOn);
        }
    });
    addSampleControls();
}

void RunControls::addLabelled(const QString& name, QWidget* field) {
    QLabel* label = plainLabel(name);
    label->setContentsMargins(8, 0, 4, 0);
    field->setAccessibleName(name);
    field->setFixedWidth(std::max(72, qobject_cast<QSpinBox*>(field) ? field->sizeHint().width() : 0));
    addWidget(label);
    addWidget(field);
}

void RunControls::addToleranceField(const QString& name, std::optional<double>& given) {
    auto* field = new QLineEdit;
    field->setPlaceholderText(tr("auto"));
    field->setToolTip(tr("While both are empty, each pair is allowed what its dtypes and quantisation steps explain"));
    field->setValidator(new QRegularExpressionValidator(QRegularExpression(R"((\d*\.?\d+([eE][-+]?\d+)?)?)"), field));
    connect(field, &QLineEdit::textEdited, this, [this, &given](const QString& text) {
        given = parseDouble(text.toStdString());
        comparison_.options.tolerance = givenTolerance(relativeTolerance_, absoluteTolerance_);
        Q_EMIT changed();
    });
    addLabelled(name, field);
}

QCheckBox* RunControls::addSwitch(const QString& name, const QString& help, bool& option) {
    auto* box = new QCheckBox(name);
    box->setStyleSheet("margin-left: 10px");
    box->setToolTip(help);
    connect(box, &QCheckBox::toggled, this, [this, &option](bool isOn) {
        option = isOn;
        Q_EMIT changed();
    });
    addWidget(box);
    return box;
}

void RunControls::addSampleControls() {
    comparison_.samples = {.isImage = isImageFile, .readImage = readImageInput};
    sampleCount_->setRange(1, mostGeneratedSamples);
    sampleCount_->setToolTip(tr("How many inputs to run both models on"));
    connect(sampleCount_, &QSpinBox::valueChanged, this, [this](int count) {
        comparison_.samples.count = count;
        Q_EMIT changed();
    });
    addLabelled(tr("Samples"), sampleCount_);
    sampleFolder_ = addAction(tr("From Folder…"), this, [this](bool isOn) {
        useSampleFolder(isOn ? QFileDialog::getExistingDirectory(this, tr("Folder of Samples")) : QString());
    });
    sampleFolder_->setCheckable(true);
    sampleFolder_->setToolTip(
        tr("Take the samples from a folder of tensor files or images, instead of generating them"));
}

void RunControls::useSampleFolder(const QString& folder) {
    std::vector<std::filesystem::path>& files = comparison_.samples.files;
    files.clear();
    try {
        files = folder.isEmpty() ? files : samplesIn(toPath(folder), isImageFile);
        if (files.empty() && !folder.isEmpty()) {
            fail("{} holds no samples: .npz, .safetensors, .npy or .pb files, images, or folders of input_N.pb",
                 folder.toStdString());
        }
    } catch (const Error& error) {
        Q_EMIT failed(displayText(error.what()));
    }
    sampleFolder_->setChecked(!files.empty());
    sampleCount_->setMaximum(files.empty() ? mostGeneratedSamples : static_cast<int>(files.size()));
    sampleCount_->setValue(files.empty() ? 1 : sampleCount_->maximum());
    Q_EMIT changed();
}

} // namespace graphloupe
