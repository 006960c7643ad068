#pragma once

#include "core/dialects/aten/kernels/conversion.h"
#include "core/ir/graph.h"

namespace graphloupe::libtorch {

/// Adds our nodes and literals to a graph of libtorch's, at its insertion point.
class NodeBuilder {
public:
    NodeBuilder(jit::Graph& graph, const NamedTypes& namedTypes) : graph_(graph), namedTypes_(namedTypes) {}

    /// As in TorchScript, what has no type is a tensor.
    c10::TypePtr typeOrTensor(const Type& type) const;

    jit::Value* addLiteral(const Datum& datum, const Type& declared);
    jit::Value* addUninitialized(const Type& type);
    /// Without its blocks. `label` names it in errors.
    jit::Node* add(const Node& node, std::string_view label, const std::vector<jit::Value*>& inputs,
                   const std::vector<Type>& resultTypes);

private:
    jit::Value* addObject(const Datum& datum);
    std::vector<jit::Value*> addLiterals(const std::vector<Datum>& data, const Type& declared);
    bool completeArguments(jit::Node& node, const std::vector<jit::Value*>& given);
    jit::Value* completeArgument(jit::Value* given, const c10::Argument& formal);
    void setAttribute(jit::Node& node, const Attribute& attribute) const;

    jit::Graph& graph_;
    const NamedTypes& namedTypes_;
};

} // namespace graphloupe::libtorch
