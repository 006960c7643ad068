#pragma once

#include "core/ir/ids.h"

#include <vector>

namespace graphloupe {

/// What the user has picked, in the order of picking.
struct Selection {
    std::vector<NodeId> nodes;
    std::vector<ValueId> values;

    static Selection of(NodeId node) { return {{node}, {}}; }
    static Selection of(ValueId value) { return {{}, {value}}; }

    bool isEmpty() const { return nodes.empty() && values.empty(); }
    /// The node or value if it is all that is selected, else none.
    NodeId node() const { return nodes.size() == 1 && values.empty() ? nodes.front() : NodeId{}; }
    ValueId value() const { return values.size() == 1 && nodes.empty() ? values.front() : ValueId{}; }

    bool operator==(const Selection&) const = default;
};

} // namespace graphloupe
