#pragma once

#include "core/edit/fresh_names.h"

/// The steps that edits are made of.
namespace graphloupe::edits {

/// Every use of `from` reads `to`.
void replaceUses(Model& model, ValueId from, ValueId to);
/// Leaves the value undefined, with its uses. Its producer goes if it then serves nothing.
void detach(Model& model, ValueId value, NameSupply& names);
/// Puts an undefined value in place of one of the node's results, which is left undefined.
void replaceResult(Model& model, ValueId result, ValueId replacement);
/// Defines `result` as `source` under another name, in a dialect that has a renamingOperator.
NodeId addRenaming(Model& model, GraphId graph, ValueId source, ValueId result);
void removeIfUnused(Model& model, ValueId value);

/// Within their graph.
void moveBefore(Model& model, NodeId node, NodeId follower);
/// Has the graph import the domain, if it does not yet.
void importDomain(Model& model, GraphId graph, const std::string& domain, std::int64_t version);
/// The top-level graph that holds it.
GraphId rootOf(const Model& model, GraphId graph);

} // namespace graphloupe::edits
