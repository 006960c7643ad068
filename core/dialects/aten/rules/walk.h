#pragma once

#include "core/base/progress.h"
#include "core/dialects/aten/rules/operators.h"
#include "core/dialects/aten/rules/storage.h"

#include <unordered_map>

namespace graphloupe::aten {

/// Thrown where the source raises an exception for certain. A branch that only the run decides catches it.
struct Raised {
    NodeId node;
    std::string message;
};

/// Lowers the nodes of a graph in order, inlining what they call. Each value of the source is held as an operand in
/// which tensors, lists and dictionaries are references into the storage.
class Walk {
public:
    Walk(lower::Builder& target, const Model& source, Progress& progress)
        : builder(target), model(source), storage(target), progress_(progress) {}

    lower::Operands lowerGraph(GraphId graph, const lower::Operands& arguments);
    /// An input or a weight of the entry graph.
    lower::Operand addOuterValue(ValueId value, const lower::Operand& operand, Storage::Provenance provenance);
    /// Tells the builder what those have become that the graph changes.
    void handOnState();
    /// None for a value that has not been reached.
    std::optional<lower::Operand> find(ValueId value) const;
    const Operator& operatorAt(NodeId node);
    Type declaredType(ValueId value) const;
    /// Gives a result the value's name, and what its declared type adds.
    lower::Operand asDeclared(lower::Operand operand, ValueId value);
    /// Whether each output of the node is an item of what its rule gave.
    bool spreads(NodeId node, const lower::Operand& result);
    /// What a rule gave, divided among the node's outputs.
    lower::Operands resultsOf(NodeId node, const lower::Operand& result);

    /// What the rule or the definition of an operator gives for arguments that are no node's inputs.
    lower::Operand call(const std::string& name, lower::Operands arguments);
    /// Tells the user that the export goes on where the source would raise this.
    void noteDropped(const Raised& raised);
    /// Before blocks are lowered anew. What was made since the export had `nodeLimit` nodes is left unused.
    void startAgain(std::uint32_t nodeLimit);

    lower::Builder& builder;
    const Model& model;
    Storage storage;
    /// Within a region where PyTorch chooses each operator's precision.
    bool isAutocast = false;

private:
    lower::Operands heldFor(const std::vector<ValueId>& values) const;
    lower::Operand addConstant(ValueId value, const Datum& constant);
    lower::Operands lowerNode(NodeId node);
    lower::Operands applyRule(NodeId node, lower::Operands inputs);

    Progress& progress_;
    std::unordered_map<ValueId, lower::Operand> held_;
    std::unordered_map<std::string, Operator> operators_;
    std::vector<GraphId> open_;
    std::vector<std::pair<ValueId, Storage::Id>> state_;
    std::size_t restarts_ = 0;
};

/// The graph that computes the node's results from its inputs, if it is only that.
GraphId inlinedGraph(const Node& node);
bool isConstantNode(const Model& model, const Node& node);

/// The operators without a rule, but for those in branches that plainly are never taken.
struct MissingRules {
    std::set<std::string> operators;
    /// Whether one of them lies in no branch at all.
    bool stopEveryExport = false;
};
MissingRules missingRules(const Model& source);

bool isBranch(const Operator& op);
bool isLoop(const Operator& op);
/// Both blocks get the `arguments`.
lower::Operands lowerBranch(Walk& walk, NodeId node, const lower::Operands& inputs,
                            const lower::Operands& arguments = {});
lower::Operands lowerLoop(Walk& walk, NodeId node, const lower::Operands& inputs);

} // namespace graphloupe::aten
