#pragma once

#include "core/ir/format.h"
#include "core/ir/graph.h"
#include "core/ir/shared_table.h"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <span>
#include <tuple>

namespace graphloupe {

class WireReader;
struct Retyping;

/// A part of the file that is neither shown nor run, yet builds on the model: ONNX's `training_info`. Edits leave it
/// what it needs, or are refused.
struct Annex {
    /// As the format calls it. Empty where there is none.
    std::string name;
    /// The part itself, without its tensors.
    std::string residue;
    std::vector<Tensor> tensors;
    /// The values that it reads or writes, in ascending order.
    std::vector<ValueId> values;
    std::vector<GraphId> functions;
    /// Those of its own values, which none of the model's may take.
    std::vector<std::string> names;

    bool needs(ValueId value) const { return std::ranges::binary_search(values, value); }
    static auto fields(auto& self) {
        return std::tie(self.name, self.residue, self.tensors, self.values, self.functions, self.names);
    }
};

/// The sizes that a symbol in the inputs' shapes may stand for.
struct DimensionRange {
    std::string symbol;
    std::int64_t lowest = 0;
    /// These two are negative where there is none.
    std::int64_t highest = -1;
    /// What it was when the model was made.
    std::int64_t usual = -1;

    static auto fields(auto& self) { return std::tie(self.symbol, self.lowest, self.highest, self.usual); }
};

/// What a file says of its entry's inputs beyond their types. Its graph may be wrong for inputs that break these rules.
struct InputRules {
    std::vector<DimensionRange> ranges;
    /// On those symbols, as in core/formats/size_expression.h: `s0 % 4 == 0`.
    std::vector<std::string> conditions;
    /// The inputs that the model was made with. Unlike defaults, they are no part of what it computes.
    std::vector<std::pair<ValueId, Datum>> samples;

    static auto fields(auto& self) { return std::tie(self.ranges, self.conditions, self.samples); }
};

/// A network of any format.
///
/// A copy costs little and is independent of the original, so an edit changes a copy while other threads go on
/// reading the snapshot they hold, and undo is a return to that snapshot.
///
/// Each element has a `residue`: whatever its reader saw and the model has no field for, in a form of that format's
/// choosing. Only its writer looks inside.
class Model {
public:
    Format format{};
    /// Empty for a paste.
    std::filesystem::path path;
    /// The file as it was opened, to tell whether it has changed since. Null for a paste.
    std::shared_ptr<const SourceFile> file;
    /// The text that spans point into. Null for binary formats.
    std::shared_ptr<const std::string> sourceText;
    /// The titles of all dumps in the same text, and which of them this is, from 0. Empty for binary formats.
    std::vector<std::string> dumps;
    std::size_t dumpIndex = 0;

    /// The graph that is shown and run.
    GraphId entry;
    /// The node to show first: where a compiler's analysis failed.
    NodeId focus;
    std::vector<Opset> opsets;
    /// Facts that the format defines, by its own field names: `producer_name`, `ir_version`.
    Metadata properties;
    Metadata metadata;
    /// What the reader found wrong.
    std::vector<Diagnostic> diagnostics;
    Annex annex;
    InputRules inputRules;
    /// How its declared types have followed the edits so far; see core/edit/declared_types.h.
    std::shared_ptr<const Retyping> retyping;
    std::string residue;

    /// What its operators mean; see core/ir/dialect.h.
    const Dialect& dialect() const { return *formatInfo(format).dialect; }

    const Node& operator[](NodeId id) const { return nodes_[id]; }
    const Value& operator[](ValueId id) const { return values_[id]; }
    const Graph& operator[](GraphId id) const { return graphs_[id]; }

    /// Whether the id names an element that has not been removed.
    bool contains(NodeId id) const { return id.index < nodes_.size() && !nodes_[id].removed; }
    bool contains(ValueId id) const { return id.index < values_.size() && !values_[id].removed; }
    bool contains(GraphId id) const { return id.index < graphs_.size() && !graphs_[id].removed; }

    /// One more than the largest id: the size of a side table that is indexed by ids.
    std::uint32_t nodeLimit() const { return nodes_.size(); }
    std::uint32_t valueLimit() const { return values_.size(); }
    std::uint32_t graphLimit() const { return graphs_.size(); }

    /// Nested ones too, in the order they were added.
    std::vector<GraphId> graphs() const;
    /// The graphs that no node owns: the main graph, functions, methods.
    std::vector<GraphId> topLevelGraphs() const;

    /// For all fields but those "kept by Model". The reference is good until the model is next copied.
    Node& edit(NodeId id) { return nodes_.edit(id); }
    Value& edit(ValueId id) { return values_.edit(id); }
    Graph& edit(GraphId id) { return graphs_.edit(id); }

    /// The first graph becomes the entry.
    GraphId addGraph(Graph graph);
    /// A new graph in a new attribute of `owner`.
    GraphId addSubgraph(NodeId owner, std::string attributeName);
    /// At the end of the graph. Wires up `node.inputs`, and defines `node.outputs`, which must be undefined so far.
    NodeId addNode(GraphId graph, Node node);

    /// A value without a definition yet, as for a use that comes before it.
    ValueId addUndefined(GraphId graph, std::string name, Type type = {});
    ValueId addInput(GraphId graph, std::string name, Type type = {});
    ValueId addConstant(GraphId graph, std::string name, Datum constant);
    ValueId addResult(NodeId node, std::string name, Type type = {});

    // These give a definition to a value that has none, and keep its uses.
    void defineAsInput(ValueId value, GraphId graph);
    /// On an input this sets its default, and on a constant it replaces the data.
    void defineAsConstant(ValueId value, GraphId graph, Datum constant);
    /// As the node's next output; none adds an omitted one.
    void defineAsResult(ValueId value, NodeId node);
    /// Takes the definition away and keeps the uses. A producer is left with an omitted output.
    void undefine(ValueId value);

    /// Grows the list of inputs as needed.
    void setInput(NodeId node, std::size_t slot, ValueId value);
    void setInputs(NodeId node, std::vector<ValueId> values);
    void addOutput(GraphId graph, ValueId value);
    void setOutputs(GraphId graph, std::vector<ValueId> values);
    /// Makes the slot that `use` names read `value`.
    void redirect(Use use, ValueId value);

    /// With the graphs they own. A result that is still used stays, undefined.
    void removeNodes(std::span<const NodeId> nodes);
    /// The value must have no uses.
    void removeValue(ValueId value);
    /// With all that it holds. Its owner's attribute, if any, is the caller's to remove.
    void removeGraph(GraphId graph);

private:
    friend WireReader;

    void addUse(ValueId value, Use use);
    void dropUse(ValueId value, Use use);
    void discard(std::vector<NodeId> nodes, std::vector<GraphId> graphs);

    SharedTable<Node> nodes_;
    SharedTable<Value> values_;
    SharedTable<Graph> graphs_;
};

/// A model that no longer changes, which any thread may read.
using Snapshot = std::shared_ptr<const Model>;

} // namespace graphloupe
