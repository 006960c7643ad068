#pragma once

#include "widgets/debugger/debug_session.h"

class QTreeWidget;
class QTreeWidgetItem;

/// Lists of values with what they hold at the run's position.
namespace graphloupe {

struct ListedValue {
    ValueId value;
    /// The name of an icon.
    QString icon;
    bool asReturned = false;
};

QTreeWidget* makeValueList(const QString& name, const QString& emptyText);
ValueId valueOf(const QTreeWidgetItem* row);

/// What is known without a run shows at once; during a run the rows change when the worker has answered. `done` is
/// called either way, with a summary for each value.
void fillValueList(QTreeWidget* list, DebugSession& session, const std::vector<ListedValue>& values, QObject* context,
                   std::function<void(const std::vector<ValueSummary>&)> done = {});

/// As PeekValue.
void peekValue(DebugSession& session, ValueId value, QObject* context,
               std::function<void(const Type&, const QString&)> done);

/// What the nodes read from others and then what they give to others; of a single node, all its outputs.
std::vector<ListedValue> operandsOf(const Model& model, const std::vector<NodeId>& nodes);

} // namespace graphloupe
