#pragma once

#include "core/formats/losses.h"
#include "core/formats/torch_export/signature.h"
#include "core/ir/operator_schema.h"
#include "core/ir/unique_names.h"

/// What the writers of archives and of text share.
namespace graphloupe::fx {

/// FX hands a nested graph all that it reads. After an edit it may read outer values or have weights, which this
/// passes in.
Model withClosedGraphs(Model model);

/// Names that Python takes, for the values of one graph.
class PythonNames {
public:
    /// `signature` is null for a nested graph.
    PythonNames(const Model& model, GraphId graph, const Signature* signature);

    /// Throws for a value that nothing defines.
    const std::string& operator[](ValueId value) const;
    std::string fresh(std::string_view wish);

private:
    const Model& model_;
    UniqueNames taken_;
    std::unordered_map<ValueId, std::string> names_;
};

/// As Python finds the operator: `torch.ops.aten.relu.default`.
std::string targetOf(const Node& node);

struct WrittenArgument : ArgumentNote {
    Operand operand;
    /// Null unless libtorch knows the operator.
    const PortSchema* port = nullptr;
};

/// Positional ones first, graphs among them. Defaults that the source left out stay out.
std::vector<WrittenArgument> argumentsOf(const Model& model, NodeId node);
/// The literal that FX writes in place of this operand, with a dtype or layout as its symbol. Nothing for any other.
std::optional<Datum> inlineLiteral(const Model& model, const Operand& operand, const PortSchema* port = nullptr);
/// Whether the node's outputs are the items of the one list or tuple that its operator gives.
bool spreadsResult(const Model& model, NodeId node);

/// What neither form has a place for.
void addCommonLosses(const Model& model, Losses& losses);

} // namespace graphloupe::fx
