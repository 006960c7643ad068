#pragma once

#include "core/ir/model.h"

namespace onnx {
class OpSchema;
}

/// The way into libonnx for checks, shape inference and schemas.
namespace graphloupe {

std::string canonicalDomain(std::string_view domain);
/// As `opsetVersion`, but 1 for the default domain of a model from before opsets were listed.
std::int64_t effectiveOpset(const Model& model, GraphId graph, std::string_view domain);
const onnx::OpSchema* registeredSchema(std::string_view op, std::string_view domain, std::int64_t opset);

/// An error at the node, from what libonnx or we threw about it.
Diagnostic nodeProblem(const Model& model, NodeId node, std::string_view message);

} // namespace graphloupe
