#pragma once

#include "core/run/kernel.h"

namespace graphloupe {

/// For operators that compute nothing and only hand on, wrap or unwrap values: constants, Identity, sequences and
/// optionals. ONNX Runtime would copy the data, and cannot be fed an empty sequence or optional. Null for any other.
std::shared_ptr<Kernel> structureKernel(Host& host, const Model& model, const Node& node);

} // namespace graphloupe
