#pragma once

#include "core/ir/format.h"

#include <string>
#include <vector>

namespace onnx {
class ModelProto;
}

namespace graphloupe::onnx_format {

/// A sentence for each field that did not come back from a trip through `format` as it was. Whether a default is
/// spelt out does not count, nor in which field a tensor has its elements.
std::vector<std::string> describeDifferences(const onnx::ModelProto& before, const onnx::ModelProto& after,
                                             Format format);

} // namespace graphloupe::onnx_format
