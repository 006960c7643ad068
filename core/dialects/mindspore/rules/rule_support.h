#pragma once

#include "core/lower/rules.h"

/// What the files of MindSpore rules share.
namespace graphloupe::mindspore {

using lower::Builder;
using lower::Call;
using lower::integer;
using lower::integers;
using lower::Operand;
using lower::Operands;
using lower::RuleFunction;
using lower::RuleTable;
using lower::sameAs;
using Ints = std::vector<std::int64_t>;

void addStructureRules(RuleTable& rules);
void addElementwiseRules(RuleTable& rules);
void addLayerRules(RuleTable& rules);
void addWindowRules(RuleTable& rules);
void addShapeRules(RuleTable& rules);

/// From a type, a type id or a type's name.
DType dtypeOf(const Operand& operand);
/// From the parameter `format`.
bool isChannelsLast(const Call& call);
/// From 0, for an axis that may count from the end.
std::int64_t positiveAxis(std::int64_t axis, std::int64_t rank);
/// From `first` up to `end`.
Ints axisRange(std::int64_t first, std::int64_t end);
/// The tensors in the first input's tuple, or the inputs themselves where a back end has spread it.
Operands tensorsOf(const Call& call);

} // namespace graphloupe::mindspore
