#pragma once

#include "core/ir/model.h"
#include "widgets/controls/row.h"

/// How elements of a model appear in lists.
namespace graphloupe {

Row nodeRow(const Model& model, NodeId node);
Row valueRow(const Model& model, ValueId value, const Type& type);
Row graphRow(const Model& model, GraphId graph);
/// One for each dump of the log.
std::vector<Row> dumpRows(const Model& model);

/// `float32 1×3×224×224`, or nothing for an unknown type.
QString typeLabel(const Type& type);
/// Its name, or where it has none its literal or its producer. Never empty.
QString valueLabel(const Model& model, ValueId value);

} // namespace graphloupe
