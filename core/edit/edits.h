#pragma once

#include "core/edit/edit.h"
#include "core/edit/pass.h"

/// Makes the edits. Each is meant for the model that it was made from; applyEdits carries it out or refuses it.
namespace graphloupe::edits {

Edit renameValue(const Model& model, ValueId value, std::string_view name);
Edit renameNode(const Model& model, NodeId node, std::string_view name);

Edit setAttribute(const Model& model, NodeId node, std::string_view name, const Datum& value);
Edit removeAttribute(const Model& model, NodeId node, std::string_view name);
/// Gives the slot a constant of its own, and leaves other users of the old value alone.
Edit setArgument(const Model& model, NodeId node, std::size_t slot, const Datum& value);
Edit setOperator(const Model& model, NodeId node, std::string_view op, std::string_view domain = {});

struct NewNode {
    std::string op;
    std::string domain;
    /// Ids that name nothing leave slots to be wired later.
    std::vector<ValueId> inputs;
    std::size_t outputCount = 1;
};

Edit addNode(const Model& model, GraphId graph, const NewNode& node);
/// The new node reads `value`, and the one use, or else every use, reads the new node.
Edit insertNode(const Model& model, ValueId value, std::optional<Use> onlyUse, std::string_view op,
                std::string_view domain = {});
/// An id that names nothing disconnects the slot.
Edit rewire(const Model& model, Use use, ValueId value);
/// Users of the node read its input instead: the first that is not a constant.
Edit bypass(const Model& model, NodeId node);
Edit deleteNodes(const Model& model, std::span<const NodeId> nodes, bool withDependents = false);
/// Copies of `nodes`, with their weights, nested graphs and functions, under fresh names. `source` may be `model`.
std::vector<Edit> paste(const Model& model, GraphId graph, const Model& source, std::span<const NodeId> nodes);

Edit addInput(const Model& model, GraphId graph, std::string_view name, const Type& type);
Edit removeInput(const Model& model, ValueId value);
Edit reorderInputs(const Model& model, GraphId graph, std::span<const ValueId> order);
Edit addOutput(const Model& model, ValueId value);
Edit removeOutput(const Model& model, GraphId graph, ValueId value);
Edit reorderOutputs(const Model& model, GraphId graph, std::span<const ValueId> order);
Edit setShape(const Model& model, ValueId value, const std::optional<Shape>& shape);
/// A weight's elements are converted.
Edit setDType(const Model& model, ValueId value, DType dtype);
/// Replaces the declared types that no longer fit with inferred ones.
Edit updateShapes();

/// For a weight, an input's default, or the result of a constant node.
Edit setWeight(const Model& model, ValueId value, const Datum& data);
Edit setWeightFromFile(const Model& model, ValueId value, const std::filesystem::path& file);
/// Turns an input or a computed value into a constant.
Edit freeze(const Model& model, ValueId value, const Datum& data);
/// Turns a weight or a computed value into an input of its graph.
Edit makeInput(const Model& model, ValueId value);

/// Nothing as `value` removes the key.
Edit setMetadata(std::string_view key, std::optional<std::string_view> value);
/// One of Model::properties, such as `producer_name` or `doc_string`.
Edit setProperty(std::string_view key, std::string_view value);

/// What lies between the values becomes the whole model. They may belong to a nested graph or a function.
Edit extract(const Model& model, std::span<const ValueId> inputs, std::span<const ValueId> outputs);
/// The same for nodes of one graph.
Edit extractNodes(const Model& model, std::span<const NodeId> nodes);
/// Any of allPasses, by its name in scripts.
Edit runPass(std::string_view name, const PassArguments& arguments = {});
Edit removeDeadNodes();
Edit foldConstants();
Edit inlineFunctions();
Edit convertOpset(std::int64_t version);

} // namespace graphloupe::edits
