#pragma once

#include "widgets/debugger/debug_session.h"

class QDialog;

namespace graphloupe {

/// The commands that ask the user for something first.
class Interventions : public QObject {
    Q_OBJECT

public:
    /// Dialogs appear over `parent`.
    Interventions(DebugSession& session, QWidget& parent) : session_(session), parent_(parent) {}

    void replaceValue(ValueId value);
    /// For the current or failed node.
    void supplyResult();
    void saveBugReport(NodeId node);
    void loadWeights();

private:
    void open(QDialog* dialog);
    void writeBugReport(NodeId node, const QString& folder);

    DebugSession& session_;
    QWidget& parent_;
    Job writing_;
};

} // namespace graphloupe
