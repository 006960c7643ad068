#pragma once

#include "widgets/debugger/session_panel.h"

class QCheckBox;
class QComboBox;
class QLineEdit;

namespace graphloupe {

class BreakpointsPanel : public SessionPanel {
    Q_OBJECT

public:
    explicit BreakpointsPanel(DebugSession& session);

protected:
    void refresh() override;

private:
    void adaptToKind();
    Breakpoint entered() const;
    void add();
    void removeSelected();

    QComboBox* kind_;
    QLineEdit* text_;
    QCheckBox* selectedOnly_;
    QTreeWidget* list_;
};

} // namespace graphloupe
