#pragma once

#include "widgets/compare/comparison.h"

#include <QToolBar>

class QCheckBox;
class QSpinBox;

namespace graphloupe {

/// The options of a comparison's next run.
class RunControls : public QToolBar {
    Q_OBJECT

public:
    explicit RunControls(Comparison& comparison);

    /// Takes the samples in it. An empty path goes back to generated ones.
    void useSampleFolder(const QString& folder);

Q_SIGNALS:
    void changed();
    void failed(const QString& message);

private:
    void addLabelled(const QString& name, QWidget* field);
    void addToleranceField(const QString& name, std::optional<double>& given);
    QCheckBox* addSwitch(const QString& name, const QString& help, bool& option);
    void addSampleControls();

    Comparison& comparison_;
    std::optional<double> relativeTolerance_;
    std::optional<double> absoluteTolerance_;
    QSpinBox* sampleCount_;
    QAction* sampleFolder_ = nullptr;
};

} // namespace graphloupe
