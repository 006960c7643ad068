#pragma once

#include <QStatusBar>

class QLabel;
class QToolButton;

namespace graphloupe {

class Workspace;

/// Passing messages, the current document's long work with a way to cancel it, and its problems.
class StatusBar : public QStatusBar {
    Q_OBJECT

public:
    StatusBar(Workspace& workspace, QWidget* parent);

private:
    void refresh();

    Workspace& workspace_;
    QWidget* activity_;
    QLabel* activityName_;
    QLabel* format_;
    QToolButton* problems_;
    QTimer* delay_;
};

} // namespace graphloupe
