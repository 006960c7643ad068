#pragma once

#include "core/ir/model.h"

/// How a MindSpore graph stands in a Model, whichever format it came from.
namespace graphloupe::mindspore {

/// The operator of every call. Its target is `Node::callee`, or else the graph that the attribute `callee` names and
/// the file does not define, or else the function in its first input.
constexpr std::string_view callOperator = "call";
constexpr std::string_view missingCalleeAttribute = "callee";

// Keys of Node::metadata.
/// The last part of the full name, after the scope: `Conv2D-op3`.
constexpr std::string_view kernelNameKey = "kernel name";
constexpr std::string_view instanceNameKey = "instance name";

/// Empty where there is no such key.
std::string_view metadataValue(const Metadata& metadata, std::string_view key);
/// Splits `Default/conv1-Conv2d/Conv2D-op1` into the node's scope and its kernel name.
void setFullName(Node& node, std::string_view fullName);
std::string fullName(const Node& node);

/// Without `PrimFunc_`, `S-Prim-` or `S_Prim_`.
std::string_view primitiveName(std::string_view op);
/// What the Python program and its checkpoints call an input or weight: `conv1.weight` for `para3_conv1.weight`.
std::string parameterName(const Model& model, ValueId value);
/// Whether the type was written `Ref[...]`, as that of a weight is.
bool isReference(const Type& type);

/// `U` or `IO`: a token that orders side effects and holds no data.
bool isMonad(const Datum& datum);
/// A graph that is used as a value but not defined is the symbol `@name`. Empty for anything else.
std::string_view missingGraphName(const Datum& datum);

/// From `Float32` or `F32`; unknown for any other word.
DType dtypeOfName(std::string_view name);
/// `Float32`; empty for a dtype that MindSpore lacks.
std::string_view nameOfDType(DType dtype);
/// From MindSpore's numeric type id, in which 43 is float32.
DType dtypeOfTypeId(std::int64_t id);

/// Gives each graph that has no parent the one at its index, unless that would make it its own ancestor. Refuses a
/// model that is then past a limit.
void nestGraphs(Model& model, const std::vector<GraphId>& parents);
/// Sets the parent of each graph that has none and reads values of others, itself or through the graphs it uses.
void deriveNesting(Model& model);

} // namespace graphloupe::mindspore
