#pragma once

#include "core/run/kernel.h"

namespace graphloupe {

/// Most nodes of an exported transformer only work out shapes, or relabel or copy a small tensor, in far less time than
/// a call into ONNX Runtime takes. This answers their plainly valid cases, and leaves all others, errors included, to
/// `general`. No shortcut computes with floats. A step that takes one gives `name` as its kernel.
std::shared_ptr<Kernel> withShortcut(std::shared_ptr<Kernel> general, const Node& node, std::int64_t opset,
                                     const char* name);

} // namespace graphloupe
