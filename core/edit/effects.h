#pragma once

#include "core/ir/model.h"

/// What a node does besides giving its results. Only Torch graphs need the question: ONNX is pure, and MindSpore
/// threads its effects through values.
namespace graphloupe::edits {

/// Whether it may change its first operand.
bool mutatesOperand(const Model& model, NodeId node);
/// Whether it, or a node within it, may matter although its results are unused. In doubt, it does.
bool hasEffects(const Model& model, NodeId node);
/// Whether it, or a node within it, may give other results from the same operands.
bool isRandom(const Model& model, NodeId node);

} // namespace graphloupe::edits
