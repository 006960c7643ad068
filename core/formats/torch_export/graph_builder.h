#pragma once

#include "core/formats/torch_export/notes.h"

#include <unordered_map>
#include <variant>

namespace graphloupe::fx {

/// A literal, a graph that has no owner yet, or a value.
using Operand = std::variant<Datum, ValueId>;

struct Argument : ArgumentNote {
    Operand operand;
};

struct Call {
    /// Where it came from: its span, origin, scope and metadata.
    Node place;
    /// With the target and the name.
    CallNote note;
    std::vector<Argument> arguments;
};

/// Builds one FX graph, whichever form it is read from. The model's format must be set.
class GraphBuilder {
public:
    GraphBuilder(Model& model, std::string name);

    GraphId graph() const { return graph_; }

    /// None for a name that stands for nothing yet.
    ValueId find(const std::string& name) const;
    /// The same, but undefined.
    ValueId use(const std::string& name);
    void bind(const std::string& name, ValueId value) { values_[name] = value; }

    /// `strides` are formulas, and may be left out.
    ValueId addInput(const std::string& name, Type type, const std::vector<std::string>& strides = {});
    /// A literal gets a constant for each use, so that an edit to one leaves the others alone.
    ValueId valueOf(const Operand& operand);
    /// A literal where all the items are, and otherwise the result of a node with one of the inline operators.
    Operand collect(std::string_view op, const std::vector<Operand>& items, const Node& place);
    /// Without results. An operator that libtorch knows gets all its arguments as operands, in order.
    NodeId addCall(Call call);
    ValueId addResult(NodeId node, const std::string& name, Type type);

private:
    bool placeBySchema(NodeId node, const std::vector<Argument>& arguments, CallNote& note);
    void placeAsGiven(NodeId node, const std::vector<Argument>& arguments, CallNote& note);

    Model& model_;
    GraphId graph_;
    std::unordered_map<std::string, ValueId> values_;
};

/// Whether the node's operator gives a tuple or a list, by its schema.
bool givesSeveral(const Model& model, NodeId node);

} // namespace graphloupe::fx
