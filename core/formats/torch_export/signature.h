#pragma once

#include "core/formats/size_expression.h"
#include "core/formats/torch_export/graph_builder.h"

#include <functional>
#include <optional>

/// An exported program takes its weights as inputs, and gives what it changes as outputs. Its signature tells those
/// from the caller's, and the model shows them as what they are.
namespace graphloupe::fx {

struct InputSpec : ValueNote {
    /// Export has built this value into the graph, which takes no other.
    bool isFixed = false;
};

/// The weight for an input that is not the caller's.
using WeightSource = std::function<Datum(const InputSpec&, const Type& declared)>;

/// Weights become constants, named as in `state_dict()`. Fixed inputs are dropped.
void applyInputSpecs(Model& model, GraphBuilder& builder, const std::vector<InputSpec>& specs,
                     const WeightSource& weightFor);

/// `mutated` has, for each output, the target of the buffer or the name of the input whose new value it is, if any.
void addOutputs(Model& model, GraphBuilder& builder, const std::vector<Operand>& outputs,
                const std::vector<std::string>& mutated);

/// A weight of this type whose numbers are not at hand.
Datum missingWeight(const Type& declared, std::string reason);

/// As the program states it, for a symbol or a formula. A bound is negative where there is none.
void addRange(Model& model, const std::string& formula, std::int64_t lowest, std::int64_t highest);
/// Leaves a range for each symbol of the inputs and for no other. `hints` are the sizes in the export.
void completeRanges(Model& model, const SymbolSizes& hints);

/// Lists the ranges and conditions among the model's properties.
void describeRanges(Model& model);

/// What a writer puts into the signature.
struct Signature {
    /// In the order that PyTorch demands: tokens, parameters, buffers, constants, and the caller's.
    std::vector<std::pair<ValueId, ValueNote>> inputs;
    /// The closing nodes that stand for outputs.
    std::vector<NodeId> mutations;
};

Signature signatureOf(const Model& model);

} // namespace graphloupe::fx
