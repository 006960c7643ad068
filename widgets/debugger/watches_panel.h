#pragma once

#include "widgets/debugger/session_panel.h"

class QLineEdit;

namespace graphloupe {

/// Values that the user keeps an eye on while stepping.
class WatchesPanel : public SessionPanel {
    Q_OBJECT

public:
    explicit WatchesPanel(DebugSession& session);

protected:
    void refresh() override;

private:
    void addByName();

    QLineEdit* name_;
    QTreeWidget* list_;
};

} // namespace graphloupe
