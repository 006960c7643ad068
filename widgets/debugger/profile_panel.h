#pragma once

#include "widgets/debugger/session_panel.h"

#include <QSet>

class QComboBox;
class QLabel;
class QTreeWidgetItem;

namespace graphloupe {

class ProfileTable;

/// Where the time and the memory of what has run went. It shows as many columns as fit, and all in a row's tooltip.
class ProfilePanel : public SessionPanel {
    Q_OBJECT

public:
    /// `overlays` are offered in a menu.
    ProfilePanel(DebugSession& session, const QList<QAction*>& overlays);

protected:
    void refresh() override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void showTable(const std::shared_ptr<const ProfileTable>& table);
    void setUpColumns();
    void fitColumns();
    void fillParts(QTreeWidgetItem* item);
    void reopenParts(QTreeWidgetItem* item);

    QComboBox* view_;
    QLabel* summary_;
    QTreeWidget* list_;
    Job summing_;
    /// What the list's items point into.
    std::shared_ptr<const ProfileTable> table_;
    /// The paths of the groups that the user has opened, which stay open from step to step.
    QSet<QString> opened_;
};

} // namespace graphloupe
