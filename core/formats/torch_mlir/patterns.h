#pragma once

#include "core/ir/model.h"

namespace graphloupe::mlir {

/// How to print an operation, after its results.
struct Spelling {
    std::string name;
    /// See residue.h.
    std::string pattern;
    /// Its attributes are ONNX's.
    bool isOnnx = false;
};

/// As it was read where that still fits the node, else in the torch dialect's usual syntax, else in generic form.
Spelling spellingOf(const Node& node);
/// Of the terminator of a graph with `count` outputs.
std::string terminatorPattern(std::string_view terminator, std::size_t count);
/// For a graph that was not read from text.
std::string_view usualTerminator(const Model& model, GraphId graph);

} // namespace graphloupe::mlir
