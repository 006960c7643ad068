#pragma once

#include "core/base/progress.h"
#include "core/lower/builder.h"

namespace graphloupe::lower {

/// What the export needs from a dialect: the walk over its graphs, with its control flow and calls.
struct Frontend {
    /// The operators without a rule, in any order and with repeats. None, unless one is sure to stop the export.
    std::vector<std::string> (*operatorsWithoutRule)(const Model& source);
    /// One operand for each output of the entry graph, from one for each of its inputs. By now every weight has its
    /// data. An input of type int, float or bool comes as a number, and an archive's `self` as None.
    Operands (*lowerEntry)(Builder& builder, const Model& source, const Operands& inputs, Progress& progress);
    /// The operator that gives what its one operand holds by now. Only for a dialect whose exports hand on state.
    std::string_view readingOperator;
};

/// `node 'y' (aten::add, line 4)`
std::string nodeText(const Model& source, NodeId node);
/// Does the work for one node. An Error from it is given the name of the node, the innermost where these calls nest.
void atNode(const Model& source, NodeId node, const std::function<void()>& work);

} // namespace graphloupe::lower
