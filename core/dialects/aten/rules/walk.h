#pragma once

#include "core/base/progress.h"
#include "core/dialects/aten/rules/storage.h"

#include <unordered_map>

namespace graphloupe::aten {

/// Thrown where the source raises an exception for certain. A branch that only the run decides catches it.
struct Raised {
    NodeId node;
    std::string message;
};

/// Lowers the nodes of a graph in order, inlining what they call.
class Walk {
public:
    using Cell = Storage::Cell;
    using Cells = Storage::Cells;

    Walk(lower::Builder& target, const Model& source, Progress& progress)
        : builder(target), model(source), storage(target, source), progress_(progress) {}

    Cells lowerGraph(GraphId graph, const Cells& arguments);
    Cells cellsFor(const lower::Operands& operands);
    /// None for a value that has not been reached.
    std::optional<Cell> findCell(ValueId value);
    const Operator& operatorAt(NodeId node);
    /// Gives a result the value's name, and what its declared type adds.
    lower::Operand asDeclared(lower::Operand operand, ValueId value);

    lower::Builder& builder;
    const Model& model;
    Storage storage;

private:
    Cells cellsOf(const std::vector<ValueId>& values);
    Cell addConstant(ValueId value, const Datum& constant);
    Cells lowerNode(NodeId node);
    Cells applyRule(NodeId node, const Cells& inputs);
    void overwrite(NodeId node, const Cells& inputs, const lower::Operand& result);

    Progress& progress_;
    std::unordered_map<ValueId, Cell> cells_;
    std::unordered_map<std::string, Operator> operators_;
    std::vector<GraphId> open_;
};

bool isBranch(const Operator& op);
bool isLoop(const Operator& op);
Storage::Cells lowerBranch(Walk& walk, NodeId node, const Storage::Cells& inputs);
Storage::Cells lowerLoop(Walk& walk, NodeId node, const Storage::Cells& inputs);

} // namespace graphloupe::aten
