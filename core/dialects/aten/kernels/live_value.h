#pragma once

#include "core/dialects/aten/kernels/writes.h"
#include "core/run/kernel.h"

/// Programs work on libtorch's own values, so views and in-place operators behave as in PyTorch. What is shown of a
/// value is a snapshot from when it was made.
namespace graphloupe::libtorch {

RunValue makeLive(IValue value);
/// Without a snapshot of its own, for a value that was just made from `datum`.
RunValue makeLive(IValue value, Datum datum);
/// Values from other providers have no live form yet.
IValue liveValueOf(const RunValue& value);

} // namespace graphloupe::libtorch
