#pragma once

#include "core/analysis/schema.h"
#include "core/dialects/aten/schemas/torch_names.h"

/// What libtorch's registry says of its operators, from a table that was written during the build.
namespace graphloupe {

/// The overload that the node names, or else the one that suits the declared types of its inputs best. Null for an
/// operator that is not in the registry.
const OperatorSchema* torchSchemaOf(const Model& model, NodeId node);
/// The overload that the node names, or else all of its operator's, the best suited first.
std::vector<const OperatorSchema*> torchOverloadsOf(const Model& model, NodeId node);
/// How many of the node's inputs, from the first, an overload without `out=` takes. All, for an unknown operator.
std::size_t torchOperandsTaken(const Model& model, NodeId node);
/// Where the overload without `out=` that has an argument of this name, and suits the node best, takes it.
std::optional<std::size_t> torchArgumentSlot(const Model& model, NodeId node, std::string_view name);
/// Slots of a node's inputs, as the schema of its overload annotates them.
struct TorchAliasing {
    std::vector<std::size_t> written;
    /// Those whose memory a result may share, the written ones too.
    std::vector<std::size_t> shared;
};
/// Null for an operator that is not in the registry.
const TorchAliasing* torchAliasingOf(const Model& model, NodeId node);
/// Whether the argument is a literal that tells a reader nothing: its default, or a hint to a GPU back end.
bool isRoutineTorchArgument(const Model& model, NodeId node, std::size_t slot);
/// ATen's operators as the model spells them: one overload each for TorchScript, and all for the others.
std::vector<const OperatorSchema*> availableTorchOperators(TorchSpelling spelling);

/// Whether libtorch tags the node's overload as working element by element.
bool isPointwiseTorchOperator(const Model& model, NodeId node);
/// Whether libtorch tags some overload of the node's operator as drawing random numbers.
bool isSeededTorchOperator(const Node& node);

} // namespace graphloupe
