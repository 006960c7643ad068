#pragma once

#include "core/lower/frontend.h"
#include "core/lower/rules.h"

/// MindSpore's primitives as ONNX nodes, for both stepping and export.
namespace graphloupe::mindspore {

/// By the primitives' names, without prefixes such as `PrimFunc_`.
const lower::RuleTable& primitiveRules();
/// Null where there is none.
const lower::Rule* ruleFor(const Node& node);
lower::Frontend frontend();

/// What the node's primitive gives for these inputs. Throws where it has no rule.
lower::Operand applyPrimitive(lower::Builder& builder, const Model& model, NodeId node, lower::Operands operands);

/// Whether the input is only handed on, so that a weight in it stays a reference instead of being read.
bool handsOn(const Node& node, std::size_t slot);
/// Whether the rule's result is the new value of the weight in the first input.
bool assignsToWeight(const Node& node);

/// Stands for what only the caller understands, a weight or a closure, while rules move it around.
lower::Operand makeHandle(std::size_t index);
std::optional<std::size_t> handleIndex(const lower::Operand& operand);

// A function that is not just a graph is a tuple which begins with one of these symbols.
/// Then the function, and its leading arguments.
constexpr std::string_view partialTag = "partial";
/// Then a condition that is known only at run time, and the two functions.
constexpr std::string_view switchTag = "switch";
bool isTagged(const lower::Operand& operand, std::string_view tag);

/// Throws for a call of a graph that the file does not define, or of something that is no function.
[[noreturn]] void failToCall(const Datum& callee);
/// Throws unless the graph takes that many arguments.
void checkArgumentCount(std::string_view graphName, std::size_t parameters, std::size_t arguments);

} // namespace graphloupe::mindspore
