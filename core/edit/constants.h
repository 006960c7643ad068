#pragma once

#include "core/edit/fresh_names.h"

/// Constants in the way that each dialect writes them: as weights of the graph, or as constant nodes.
namespace graphloupe::edits {

/// Gives an undefined value this definition, ahead of all other nodes of its graph.
void defineConstant(Model& model, ValueId value, const Datum& data, NameSupply& names);
ValueId makeConstant(Model& model, GraphId graph, const std::string& wantedName, const Datum& data, NameSupply& names);
/// Changes what a weight, an input's default or a constant node holds, and refuses any other value.
void replaceConstant(Model& model, ValueId value, const Datum& data);

/// A constant, or a list or tuple that is built from constants alone.
bool isFixed(const Model& model, ValueId value);

} // namespace graphloupe::edits
