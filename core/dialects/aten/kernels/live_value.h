#pragma once

#include "core/dialects/aten/kernels/conversion.h"
#include "core/run/kernel.h"

/// Programs work on libtorch's own values, so views and in-place operators behave as in PyTorch. What is shown of a
/// value is a snapshot from when it was made.
namespace graphloupe::libtorch {

RunValue makeLive(IValue value);
/// Without a snapshot of its own, for a value that was just made from `datum`.
RunValue makeLive(IValue value, Datum datum);
/// Values from other providers have no live form yet.
IValue liveValueOf(const RunValue& value);

/// Must come before each write to a tensor, or to a list, dict or object as opposed to what it holds.
void announceWrite(const IValue& target);
/// As after a write, though there is none.
void markAsChanged(const IValue& target);
/// Of all time.
std::uint64_t writeCount();

} // namespace graphloupe::libtorch
