#pragma once

#include <QFrame>

class QBoxLayout;

namespace graphloupe {

class Workspace;

/// What the window shows while no model is open.
class WelcomePage : public QFrame {
    Q_OBJECT

public:
    explicit WelcomePage(Workspace& workspace);

protected:
    void showEvent(QShowEvent* event) override;

private:
    Workspace& workspace_;
    QBoxLayout* recent_;
};

} // namespace graphloupe
