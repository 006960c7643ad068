#pragma once

#include "core/analysis/shapes.h"
#include "core/dialects/onnx/node_view.h"

namespace graphloupe::inference {

/// Follows an inference, and may steer it. What lies in a function is seen once for each call.
class Observer {
public:
    virtual ~Observer() = default;

    /// Before the node's results are inferred. It may put other operands into the view, or throw an Error, which
    /// becomes a conflict at the node.
    virtual void meet(NodeId node, NodeView& view) = 0;
    /// Before anything reads the value.
    virtual void define(ValueId value, Facts& facts) = 0;
};

InferredShapes inferObserved(const Model& model, Observer& observer, Progress& progress);

} // namespace graphloupe::inference
