#pragma once

#include "core/passes/simplify/editor.h"

/// Each rule is given a standard node whose operands have been simplified, and says whether it has retired it.
namespace graphloupe::simplification {

/// Makes weights of Constant nodes and of known sizes, and constants of the computed shapes of Reshape and Expand.
bool foldSizes(Editor& editor, NodeId node);
bool removeNoOp(Editor& editor, NodeId node);
/// Makes one of two transposes, reshapes, slices, casts or concatenations.
bool joinWithProducer(Editor& editor, NodeId node);
/// Folds batch norm, scales, biases and padding into convolutions, products and pools.
bool foldIntoLayer(Editor& editor, NodeId node);
/// Layer norm and Gelu.
bool fuseSpeltOut(Editor& editor, NodeId node);

/// A constant operand with which Reshape gives `result` from `source`, whatever the open sizes are. `inferredAxis` is
/// one that the model already leaves to Reshape to work out.
std::optional<Sizes> reshapeTarget(const SymbolicShape& result, const std::optional<SymbolicShape>& source,
                                   std::optional<std::size_t> inferredAxis = {});

} // namespace graphloupe::simplification
