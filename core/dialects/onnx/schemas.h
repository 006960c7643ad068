#pragma once

#include "core/analysis/schema.h"

namespace graphloupe {

/// The ONNX operator as it is in that version of its domain, or null.
const OperatorSchema* findSchema(std::string_view op, std::string_view domain, std::int64_t opset);
/// The operators of the domains that the graph imports, without deprecated ones, by name.
std::vector<const OperatorSchema*> availableOnnxOperators(const Model& model, GraphId graph);
/// The newest version of the domain that has schemas, or 0.
std::int64_t latestOpset(std::string_view domain);
/// Whether the ONNX node draws random numbers, itself and not in its graphs.
bool drawsRandom(const Node& node);

} // namespace graphloupe
