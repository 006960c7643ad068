#pragma once

#include "core/dialects/aten/kernels/overloads.h"
#include "core/dialects/aten/schemas/torch_attributes.h"
#include "core/dialects/aten/schemas/torch_numbers.h"
#include "core/run/kernel.h"

namespace graphloupe::libtorch {

using jit::Stack;

/// What a kernel keeps of its node.
struct Statement {
    Node node;
    TorchName name;
    std::vector<Type> resultTypes;
    std::string firstResultName;
    std::optional<WrappedNumber> wrappedNumber;
    AttributeValues attributeConstants;
    bool isMlir = false;
    bool isFx = false;
};

/// One run of a node that runs no graphs.
class Step {
public:
    Step(const Statement& statement, Host& host, const KernelCall& call);

    const Statement& statement;
    Host& host;
    Stack inputs;
    /// Who computed: the last operator that was called.
    std::string kernelName = "Graphloupe";
    bool madeUp = false;

    // These throw an Error where the node has no such input or attribute.
    const IValue& input(std::size_t slot) const;
    const Datum& attribute(std::string_view name) const;
    /// Unknown where there is no result.
    const Type& resultType() const;

    /// The node's own operator, on `inputs`.
    Stack callOwnOperator();
    /// An operator with one result.
    IValue call(const std::string& op, const Stack& arguments);
    /// With whatever is missing from it taken from the user's weights, or made up.
    IValue loadWeight(const Datum& stored, std::string_view name);

private:
    Stack run(Overload overload);

    std::uint64_t seed_;
};

/// Gives the node's results.
using Operation = Stack (*)(Step&);

Stack giveNone(Step& step);
/// The first input.
Stack passOn(Step& step);
/// The attribute `value`, or None.
Stack loadConstant(Step& step);

// Operations that libtorch's registry lacks or would do otherwise. Null for all others.
Operation findPrimitive(std::string_view op);
Operation findMlirOperation(std::string_view op);
/// By the operator as FX spells it.
Operation findFxOperation(std::string_view op);

/// A module of a dump, whose attributes come into being when they are first read.
IValue makePlaceholder(const Type& type, const std::string& path);

} // namespace graphloupe::libtorch
