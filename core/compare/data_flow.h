#pragma once

#include "core/ir/model.h"
#include "core/ir/operator_traits.h"

namespace graphloupe {

/// A graph without what formats spell differently: constants, lists, casts and the like are no steps, and the body of
/// a wrapper stands in the place of its call.
struct DataFlow {
    using Index = std::uint32_t;
    static constexpr Index none = UINT32_MAX;

    struct Operand {
        /// As the node reads it. None where it has been written to since it was computed.
        ValueId value;
        /// The step that it comes from, and which of its results it is.
        Index source = none;
        std::uint32_t slot = 0;
    };

    struct Step {
        /// None for a value that comes from outside, and for an output of the graph.
        NodeId node;
        OperatorKind kind = OperatorKind::Other;
        /// A hash of the operator's common name.
        std::uint64_t op = 0;
        /// It depends on the elements of an input, and not only on weights and sizes.
        bool carriesData = false;
        std::vector<Operand> operands;
        /// Of a step that carries data: the computed operands that carry none, such as a mask.
        std::vector<Operand> sideOperands;
        std::vector<ValueId> results;
        std::vector<Index> users;
        /// The tensors that it reads as they are, or transposed or dequantised, and the largest of them.
        int weightCount = 0;
        const Tensor* weight = nullptr;
        /// A convolution, a matrix product or a lookup, of data and a weight.
        bool isLayer = false;
    };

    /// Each after its operands.
    std::vector<Step> steps;
    /// One for each tensor among the graph's outputs.
    std::vector<Index> outputs;
};

DataFlow dataFlowOf(const Model& model, GraphId graph, bool opensWrappers);

/// `layer1.0.conv1`, both for a node called `/layer1/layer1.0/conv1/Conv` and for one in the scope `layer1/0/conv1`.
std::string modulePath(const Node& node);

} // namespace graphloupe
