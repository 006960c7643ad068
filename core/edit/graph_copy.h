#pragma once

#include "core/ir/model.h"

#include <functional>
#include <unordered_map>

namespace graphloupe::edits {

/// Copies nodes, with the graphs they own, within a model or from an earlier state of it. Values that the copies
/// read but do not define stay the same, unless `values` says otherwise.
class GraphCopy {
public:
    GraphCopy(const Model& source, Model& target) : source_(source), target_(target) {}

    /// From the source's values to the target's. A result may be mapped beforehand to an undefined value.
    std::unordered_map<ValueId, ValueId> values;
    std::function<std::string(const std::string&)> renameValue;
    /// Sees each copy before it is added.
    std::function<void(Node&)> adjustNode;

    /// As a value of `graph` without a definition yet.
    ValueId copyValue(ValueId value, GraphId graph);
    void copyConstant(ValueId value, GraphId graph);
    /// To the end of `graph`.
    std::vector<NodeId> copyNodes(std::span<const NodeId> nodes, GraphId graph);
    /// What a copy in `graph` reads in place of `value`.
    ValueId mapped(ValueId value, GraphId graph);

private:
    Datum copyOwnedGraphs(const Datum& datum, NodeId owner);

    const Model& source_;
    Model& target_;
};

/// Has a copy of `function` read the operands of `call` and define its results, which lose their definitions. Gives the
/// function's outputs that cannot define theirs, being inputs or repeated, each with that result.
std::vector<std::pair<ValueId, ValueId>> bindPorts(GraphCopy& copy, const Model& source, GraphId function,
                                                   Model& target, const Node& call);
/// For copies from another file: their lines are not those of this model's text.
void forgetPlacesSince(const Model& before, Model& model);
/// Gives a node of `function` the attributes that it refers to: those of `call`, or else the defaults.
void bindAttributes(Node& node, const Node& call, const Graph& function);
/// `roots`, and the top-level graphs that they lead to.
std::vector<GraphId> reachableGraphs(const Model& model, std::vector<GraphId> roots);
/// Removes the top-level graphs that neither `roots` nor the annex lead to.
void removeUnreachableGraphs(Model& model, std::vector<GraphId> roots);
/// The top-level graphs that the nodes of the graph, or of those within it, call or name.
std::vector<GraphId> referencedGraphs(const Model& model, GraphId graph);

} // namespace graphloupe::edits
