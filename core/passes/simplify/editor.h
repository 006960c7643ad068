#pragma once

#include "core/edit/rewriter.h"
#include "core/passes/simplify/folds.h"
#include "core/passes/simplify/sure_facts.h"
#include "core/passes/simplify/weight_store.h"

#include <unordered_set>

namespace graphloupe::simplification {

/// Whether it lies within an operator of another domain, which may find its values by their names, as BeamSearch does.
bool isForeign(const Model& model, GraphId graph);
/// Whether its definition must stay, under its name: it is an output of a graph, or training or a foreign graph needs
/// it.
bool isPinned(const Model& model, ValueId value);
/// Nodes that read `from` read `to`. Outputs of graphs stay.
void redirectReaders(Model& model, ValueId from, ValueId to);

/// What rules see and change during one sweep. No change takes longer in a larger graph: a node that is replaced is
/// only marked as retired, and goes with the dead ones afterwards.
class Editor {
public:
    Editor(Rewriter& passRewriter, Growth& allowedGrowth, WeightStore& weightStore);

    Rewriter& rewriter;
    Model& model;
    Growth& growth;
    WeightStore& weights;
    SureFacts facts;
    /// Where the sweep is, and new nodes go.
    GraphId graph;

    /// Infers the node's results; see SureFacts::infer.
    bool admit(NodeId node);
    bool isStandard(NodeId node) const { return standard_.contains(node); }
    bool isRetired(NodeId node) const { return retired_.contains(node); }
    bool hasOneReader(ValueId value) const;
    /// The standard node of this graph whose first result it is, or none. An empty `op` stands for any.
    NodeId producer(ValueId value, std::string_view op = {}) const;
    /// The same, where only one node reads the value, and there is no other result.
    NodeId soleProducer(ValueId value, std::string_view op = {}) const;
    /// A constant with one element, whose rank does not exceed that of `beside`.
    std::optional<double> scalar(ValueId value, ValueId beside);

    /// The node's first result is the same as `source`, and no other is used. False where nothing could be changed.
    bool bypass(NodeId node, ValueId source);
    /// `replacement` takes over the node's results.
    void replace(NodeId node, Node replacement);
    /// For a node that only a retired one reads.
    void retire(NodeId node) { retired_.insert(node); }
    /// Gives the result, which is named after the node or else after `beside`.
    ValueId add(Node node, ValueId beside);
    /// Named `beside` and the suffix.
    ValueId addConstant(ValueId beside, std::string_view suffix, const Tensor& data);
    ValueId addInts(ValueId beside, std::string_view suffix, const Sizes& numbers);
    /// Gives an undefined value its data.
    void defineConstant(ValueId value, const Tensor& data);
    /// A node that does `op` in the scope of `neighbour`, under a new name.
    Node nodeBeside(NodeId neighbour, const std::string& op, std::vector<ValueId> inputs);

    /// The nodes that have been added, in order, and that the sweep has yet to visit.
    std::vector<NodeId> added;

private:
    std::unordered_set<NodeId> standard_;
    std::unordered_set<NodeId> retired_;
};

/// The same node in name and origin, doing something else.
Node recast(Node node, std::string op, std::vector<ValueId> inputs);

} // namespace graphloupe::simplification
