#pragma once

#include "core/lower/builder.h"

namespace graphloupe::lower {

/// What the export needs from the dialect that it writes.
struct Target {
    /// The types of a node's results, from those of its operands and the elements of the small constant ones (null for
    /// the others). Operands that do not fit are an Error.
    std::vector<Type> (*resultTypes)(const Model& model, const Node& node, std::span<const Type> operands,
                                     std::span<const Tensor* const> constants);
    /// Nodes that give what is specified for the operator, and give it in the usual runtime too.
    Operands (*portableNodes)(Builder& builder, std::string_view op, const Operands& tensors, const Settings& settings,
                              std::size_t resultCount);
    /// The format's own strictest check. What it objects to is an Error.
    void (*check)(const Model& exported);
};

const Target& exportTarget();

} // namespace graphloupe::lower
