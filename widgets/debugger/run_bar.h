#pragma once

#include "widgets/debugger/session_panel.h"

class QLabel;
class QToolButton;

namespace graphloupe {

class ElidedLabel;

/// Says where the run is and why, above its timeline.
class RunBar : public SessionPanel {
    Q_OBJECT

public:
    /// The actions are offered when they would help.
    RunBar(DebugSession& session, QAction* supplyResult, QAction* loadWeights, QAction* clearReplacements);

Q_SIGNALS:
    void inputsWanted();

protected:
    void refresh() override;

private:
    QString statusText() const;
    void showReplacements();

    QLabel* icon_;
    ElidedLabel* status_;
    QLabel* position_;
    QToolButton* supply_;
    QToolButton* madeUp_;
    QToolButton* generated_;
    QToolButton* replaced_;
    QTimer poll_;
};

} // namespace graphloupe
