#pragma once

#include "widgets/debugger/session_panel.h"
#include "widgets/debugger/value_list.h"

class QLabel;
class QSpinBox;
class QToolButton;

namespace graphloupe {

class TensorView;

/// The tensor view on whatever is selected. For nodes it lists their inputs and outputs above, to pick from.
class TensorPanel : public SessionPanel {
    Q_OBJECT

public:
    /// The keys of `runActions` also work in the windows that it opens.
    TensorPanel(DebugSession& session, QAction* loadWeights, QList<QAction*> runActions);

    /// The operand that the user clicked, while it is on show.
    ValueId pickedValue() const;
    /// The value on show, unless the panel is hidden.
    ValueId shownValue() const;

Q_SIGNALS:
    /// `pickedValue` or `shownValue`.
    void valueChanged();

protected:
    void refresh() override;

private:
    void buildLayout();
    void showStopMessage(const Selection& selection);
    std::size_t mostTelling(const std::vector<ListedValue>& values, const std::vector<ValueSummary>& summaries) const;
    void showValue(const ListedValue& listed, const ValueSummary& summary);
    void showWithoutRun(ValueId value);
    void offerEarlierRuns(ValueId value);
    void showRun(int ordinal);
    void compute();
    void popOut();

    QLabel* stopMessage_;
    QTreeWidget* operands_;
    QWidget* runRow_;
    QSpinBox* run_;
    TensorView* view_;
    QToolButton* pin_;
    QAction* compute_;
    QAction* loadWeights_;
    QList<QAction*> runActions_;
    ValueId shown_;
    ValueId picked_;
    /// The weight that the view reads by itself, and the model that it is from.
    std::pair<ValueId, Snapshot> local_;
};

} // namespace graphloupe
