#pragma once

#include "core/passes/opset/site.h"

namespace graphloupe::passes::opset {

/// Takes nodes of ONNX's default domain to the target opset, one version of their operator after another.
class Converter {
public:
    Converter(Model& model, std::int64_t target, InferredShapes shapes, Progress& progress);

    /// These nodes of `graph`, with the graphs they own. One that cannot be converted exactly is an Error.
    void convert(GraphId graph, const std::vector<NodeId>& nodes, std::int64_t from);
    /// Removes what is no longer needed, and gives the sentences for the user.
    std::set<std::string> finish();

private:
    void convertOriginal(NodeId id, std::int64_t from, std::vector<NodeId>& order);
    /// Appends to `order` what stands for the node.
    void convertNode(NodeId id, std::int64_t from, std::vector<NodeId>& order);

    Conversion conversion_;
    Model& model_;
    Progress& progress_;
    /// They leave their graph all at once, which keeps the time linear.
    std::vector<NodeId> spent_;
};

} // namespace graphloupe::passes::opset
