#pragma once

#include "core/dialects/aten/kernels/conversion.h"
#include "core/dialects/aten/schemas/torch_names.h"

namespace graphloupe::libtorch {

/// Old graphs give some arguments as attributes.
using NamedArguments = std::map<std::string, IValue>;

struct Overload {
    std::shared_ptr<jit::Operator> op;
    /// One for each argument of the schema, converted to its type, and then any variadic ones.
    jit::Stack arguments;
};

bool isRegistered(const std::string& op);

/// The overload that takes the inputs with the fewest conversions. Throws an Error that lists the overloads where none
/// takes them.
Overload resolveOverload(const TorchName& name, const jit::Stack& inputs, const NamedArguments& named,
                         std::size_t resultCount);

} // namespace graphloupe::libtorch
