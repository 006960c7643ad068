#pragma once

#include "widgets/debugger/debug_session.h"

#include <QTimer>

#include <unordered_map>
#include <unordered_set>

namespace graphloupe {

/// The elements of small values, as text for their edges. It fetches only those that the canvas paints.
class EdgeLiterals : public QObject {
public:
    EdgeLiterals(DebugSession& session, QWidget& canvas);

    /// Empty for a large value, and until the first answer. After a step it is the earlier text until the next.
    QString textOf(ValueId value, const Type& type);

private:
    void fetchWanted();

    DebugSession& session_;
    QWidget& canvas_;
    std::unordered_map<ValueId, QString> texts_;
    /// At the run's present position.
    std::unordered_set<ValueId> asked_;
    std::vector<ValueId> wanted_;
    QTimer due_;
};

} // namespace graphloupe
