#pragma once

#include "widgets/debugger/session_panel.h"

namespace graphloupe {

/// The graphs that are being run, innermost first, beside the live values of the chosen one.
class CallStackPanel : public SessionPanel {
    Q_OBJECT

public:
    explicit CallStackPanel(DebugSession& session);

protected:
    void refresh() override;

private:
    void chooseFrame(int index);

    QTreeWidget* frames_;
    QTreeWidget* values_;
};

} // namespace graphloupe
