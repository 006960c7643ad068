#pragma once

#include "core/ir/diagnostic.h"
#include "core/ir/type.h"
#include "widgets/common/value_tip.h"

#include <QColor>
#include <QString>

#include <functional>
#include <unordered_map>
#include <vector>

/// What others ask the canvas to show on top of the graph. Nodes of any graph may be named: what is said of a node in a
/// nested graph or a folded group shows on whatever stands for it.
namespace graphloupe {

struct RunMarks {
    /// The node that runs next, then the nodes that called it.
    std::vector<NodeId> current;
    NodeId failed;
    /// By node index. While it is not empty, nodes that have not run are pale.
    std::vector<bool> ran;
};

/// A number for each node, shown as a heat colour and a badge.
struct Overlay {
    enum class Combine : std::uint8_t { Sum, Max };

    /// For the legend: `Time`.
    QString title;
    /// How a folded group gets its number.
    Combine combine = Combine::Sum;
    std::unordered_map<NodeId, double> values;
    /// `1.2 ms`. Null gives plain numbers.
    std::function<QString(double)> text;
};

/// One kind of mark, such as "added": an outline and a badge on its nodes, and a count on folded groups.
struct NodeMarks {
    /// For the legend.
    QString title;
    /// One character for the badge, so that colour is not the only sign: `+`.
    QString symbol;
    QColor color;
    std::vector<NodeId> nodes;
    /// Their edges take the colour.
    std::vector<ValueId> values;
};

/// How the canvas asks a run what values hold. Either may be null.
struct ValueReader {
    /// For an edge in sight whose real type is given: its few elements as text, or empty.
    std::function<QString(ValueId, const Type&)> literalOf;
    PeekValue peek;
};

} // namespace graphloupe
