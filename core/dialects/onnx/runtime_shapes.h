#pragma once

#include "core/dialects/onnx/node_view.h"

/// ONNX Runtime's own operators, for which libonnx has no schemas.
namespace graphloupe::inference {

/// Those that it keeps in ONNX's domain, where the others are in `com.microsoft`.
bool isRuntimeOperatorInDefaultDomain(std::string_view op);

/// The types of its first results; none for any other operator. Throws where the inputs do not fit.
std::vector<Type> runtimeOperatorTypes(const NodeView& view);

} // namespace graphloupe::inference
