#include "core/dialects/onnx/registry.h"

#include "core/base/text.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"

#include <QRegularExpression>

#include <onnx/defs/schema.h>

namespace graphloupe {

std::string canonicalDomain(std::string_view domain) {
    return std::string(domain == "ai.onnx" ? "" : domain);
}

std::int64_t effectiveOpset(const Model& model, GraphId graph, std::string_view domain) {
    const std::int64_t version = opsetVersion(model, graph, domain);
    return version == 0 && model.opsets.empty() && domain.empty() && conventionsOf(model).hasOpsets ? 1 : version;
}

const onnx::OpSchema* registeredSchema(std::string_view op, std::string_view domain, std::int64_t opset) {
    const auto version = static_cast<int>(std::clamp<std::int64_t>(opset, 0, INT_MAX));
    return onnx::OpSchemaRegistry::Schema(std::string(op), version, canonicalDomain(domain));
}

Diagnostic nodeProblem(const Model& model, NodeId node, std::string_view message) {
    // libonnx's own ways of naming the error's kind and the node.
    static const QRegularExpression preamble(
        R"(\[\w+InferenceError\] |^Node ?(\(.*?\))?('s)? (with schema\(.*?\) )?|(?<=') : )");
    const std::string text = QString::fromUtf8(message).remove(preamble).simplified().toStdString();
    return {.message = printable(text), .node = node, .span = model[node].span};
}

} // namespace graphloupe
