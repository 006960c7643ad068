#pragma once

#include "widgets/debugger/session_panel.h"

class QBoxLayout;
class QFormLayout;
class QLabel;
class QScrollArea;

namespace graphloupe {

/// What a run starts from: each input, the symbolic dimensions, the seed, weights, and how values are kept.
class InputsPanel : public SessionPanel {
    Q_OBJECT

public:
    explicit InputsPanel(DebugSession& session);

protected:
    void refresh() override;

private:
    void addInputs(QBoxLayout& column);
    void addDimensions(QBoxLayout& column);
    void addSettings(QBoxLayout& column);
    void addSpinBox(QFormLayout* form, const QString& title, int value, const QString& atZero,
                    std::function<void(RunChoices&, int)> store);
    void addWeights(QFormLayout* form);
    QLabel* errorLabel(ValueId subject);
    void takeAllFrom(const QString& path);
    void change(const std::function<void(RunChoices&)>& edit);

    QScrollArea* area_;
    Job listing_;
    /// The panel is making the change itself, and needs no rebuilding.
    bool changing_ = false;
};

} // namespace graphloupe
