#pragma once

#include "core/edit/inferred_types.h"
#include "core/edit/name_index.h"
#include "core/edit/node_ranks.h"

#include <map>

namespace graphloupe::edits {

/// The steps of single edits. It keeps indexes of the model from one edit of a script to the next, so that each costs
/// what it touches, and not what the model holds. Whoever renames, removes or connects without it calls `forget`.
class Editor {
public:
    Editor(Model& model, Progress& progress) : names(model), types(model, progress), order(model), model_(model) {}

    NameIndex names;
    InferredTypes types;
    NodeRanks order;

    void rename(ValueId value, std::string name) { names.values_.rename(model_, value, std::move(name)); }
    void rename(NodeId node, std::string name) { names.nodes_.rename(model_, node, std::move(name)); }

    /// Makes the slot read `value`. Refuses a value that is out of the slot's reach, or that would close a cycle.
    void connect(Use use, ValueId value);
    /// All other users of the value read the first result of `node`, which is new, and reads that value.
    void takeOverUses(ValueId value, NodeId node);
    /// What an input slot holds until it is wired: nothing where the operator allows that, and otherwise an undefined
    /// value, which the checks flag.
    ValueId unconnected(NodeId node, std::size_t slot);

    // As in Model, wiring.h and constants.h.
    void removeNodes(std::span<const NodeId> nodes);
    void removeValue(ValueId value);
    void removeGraph(GraphId graph);
    void removeIfUnused(ValueId value);
    void detach(ValueId value);
    void replaceConstant(ValueId value, const Datum& data);

    /// None where there is none.
    GraphId functionNamed(const std::string& domain, const std::string& name);
    std::vector<NodeId> callsOf(GraphId function);
    /// The node has been given another operator, which may be a function.
    void noteOperator(NodeId node);

    void forget();

private:
    /// If the node has been removed, its names and those of its values may be given out again.
    void releaseNamesOf(NodeId node);

    Model& model_;
    /// By function, of the nodes before `knownNodes_`. Some may no longer call it.
    std::unordered_map<GraphId, std::set<NodeId>> calls_;
    std::uint32_t knownNodes_ = 0;
    /// By domain and name, of the graphs before `knownGraphs_`.
    std::map<std::pair<std::string, std::string>, GraphId> functions_;
    std::uint32_t knownGraphs_ = 0;
};

} // namespace graphloupe::edits
