#pragma once

#include "widgets/debugger/debug_session.h"

#include <QTimer>
#include <QWidget>

class QTreeWidget;

namespace graphloupe {

/// A panel that shows something of a session, and does no work while it is hidden.
class SessionPanel : public QWidget {
public:
    explicit SessionPanel(DebugSession& session);

    /// Refreshes soon, or when it is next shown. Several calls in a row cost one refresh.
    void invalidate();

protected:
    /// Follows the run. A step that is over at once goes straight from the old values to the new.
    void followRun();
    virtual void refresh() = 0;
    void showEvent(QShowEvent* event) override;
    /// For requests to the worker. Answers to those of an earlier refresh never come.
    QObject* context() const { return context_.get(); }

    DebugSession& session_;

private:
    void refreshIfShown();

    QTimer due_;
    std::unique_ptr<QObject> context_;
    bool dirty_ = true;
};

/// A flat list with these columns, which shows `emptyText` while it has no rows.
QTreeWidget* makeList(const QString& name, const QStringList& columns, const QString& emptyText);
/// Where the names in that column are too long, they lose their least telling parts.
void shortenNamesIn(QTreeWidget& list, int column);
/// Calls `remove` on the Delete key, which the window would otherwise take for deleting nodes.
void removeOnDelete(QWidget* list, std::function<void()> remove);

QString valueName(const Model& model, ValueId value);
QString nodeName(const Model& model, NodeId node);

} // namespace graphloupe
