#pragma once

#include "core/ir/model.h"

#include <string>
#include <string_view>

/// From the names that people use to ids, and back.
namespace graphloupe {

/// The graph's inputs, constants and results, in that order.
std::vector<ValueId> definedValues(const Model& model, GraphId graph);

// These look in `within` alone where it is given, and otherwise in the entry graph first and then in all others. They
// throw an Error where there is no such name.
ValueId findValue(const Model& model, std::string_view name, GraphId within = {});
/// By its own name, or that of a value it defines.
NodeId findNode(const Model& model, std::string_view name, GraphId within = {});
/// By its name or its label.
GraphId findGraph(const Model& model, std::string_view name);

/// What to call the element in messages and on the command line. Never empty.
std::string nodeLabel(const Model& model, NodeId node);
/// Its name, or for a nameless block its owner's label and the attribute: `y.1/block0`.
std::string graphLabel(const Model& model, GraphId graph);

/// What a value holds whatever the inputs are: a weight, a literal, or the result of a constant node. Null otherwise.
/// An input's default does not count, since a run may replace it.
const Datum* constantOf(const Model& model, ValueId value);

/// The version of the domain that the graph's operators belong to, or 0. The default domain goes by either of its
/// names.
std::int64_t opsetVersion(const Model& model, GraphId graph, std::string_view domain);

/// The default domain by its name, and any other as it is.
std::string domainLabel(const Model& model, const std::string& domain);

} // namespace graphloupe
