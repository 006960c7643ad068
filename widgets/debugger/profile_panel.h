#pragma once

#include "widgets/debugger/session_panel.h"

class QCheckBox;
class QLabel;

namespace graphloupe {

/// Time, output size and value range of what has run, by node or by operator.
class ProfilePanel : public SessionPanel {
    Q_OBJECT

public:
    /// `overlays` are offered as buttons.
    ProfilePanel(DebugSession& session, const QList<QAction*>& overlays);

protected:
    void refresh() override;

private:
    void showProfile(std::vector<NodeProfile> profile);

    QLabel* total_;
    QCheckBox* byOperator_;
    QTreeWidget* list_;
};

} // namespace graphloupe
