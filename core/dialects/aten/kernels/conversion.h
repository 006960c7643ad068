#pragma once

#include "core/dialects/aten/kernels/libtorch.h"
#include "core/ir/datum.h"

/// Between libtorch's values and types and ours.
namespace graphloupe::libtorch {

namespace jit = ::torch::jit;
using c10::IValue;

/// Nothing where libtorch has no such dtype.
std::optional<at::ScalarType> scalarTypeOf(DType dtype);
at::ScalarType requireScalarType(DType dtype);
/// Unknown where we have no such dtype.
DType dtypeOf(at::ScalarType type);

Type typeOf(const c10::Type& type);
/// The types that only their name describes, by `Type::spelling`.
using NamedTypes = std::map<std::string, c10::TypePtr>;
/// Null where it is unknown in whole or in part.
c10::TypePtr torchTypeOf(const Type& type, const NamedTypes& named = {});

/// The tensor as it is now, for good. It shares the tensor's memory where it can, until `prepareToWrite`.
Tensor snapshot(const at::Tensor& tensor);
/// Moves the tensor and all its views to memory of their own, if a Datum still shows their present memory.
void prepareToWrite(const at::Tensor& tensor);

using TensorReader = std::function<Tensor(const at::Tensor&)>;
Datum toDatum(const IValue& value, const TensorReader& readTensor = snapshot);
/// A row-major one shares the stored tensor's memory until `prepareToWrite`.
at::Tensor toTorch(const Tensor& stored);
using TensorMaker = std::function<at::Tensor(const Tensor&)>;
IValue toIValue(const Datum& datum, const Type& declared = {}, const TensorMaker& makeTensor = toTorch);

/// `itemType` may be null, and the items then tell it.
IValue makeList(const std::vector<IValue>& items, c10::TypePtr itemType);
IValue makeDict(const std::vector<IValue>& keys, const std::vector<IValue>& items, const Type& declared);
/// Of a class without code, that takes whatever fields are set.
IValue makeObject(const std::string& className);
void setField(c10::ivalue::Object& object, const std::string& name, IValue value);

} // namespace graphloupe::libtorch
