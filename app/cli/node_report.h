#pragma once

#include "core/analysis/shapes.h"

#include <nlohmann/json_fwd.hpp>

/// What `info` prints of nodes and values.
namespace graphloupe {

void printRow(std::string_view key, std::string_view text);
void printValues(const Model& model, const InferredShapes& shapes, std::string_view key,
                 const std::vector<ValueId>& values);
nlohmann::json valuesJson(const Model& model, const InferredShapes& shapes, const std::vector<ValueId>& values);

void printNode(const Model& model, const InferredShapes& shapes, NodeId node, bool asJson);
/// A line for each.
void printNodeList(const Model& model, const InferredShapes& shapes, std::span<const NodeId> nodes, bool asJson);

} // namespace graphloupe
