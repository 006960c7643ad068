#pragma once

#include "core/dialects/aten/kernels/conversion.h"

/// Which of libtorch's values have been written to, and when. The time is the number of writes so far.
namespace graphloupe::libtorch {

/// Must come before each write to a tensor, or to a list, dict or object as opposed to what it holds.
void announceWrite(const IValue& target);
/// The same for a write that only adds items at the end of a list.
void announceAppend(const IValue& list);
/// As after a write, though there is none.
void markAsChanged(const IValue& target);
/// Of all time.
std::uint64_t writeCount();

/// To the value, or to anything that it holds.
bool writtenSince(const IValue& value, std::uint64_t time);

struct Write {
    /// That of the value, and that of a tensor's storage or else the first again.
    std::array<const void*, 2> addresses{};
    bool onlyAppends = false;
};
/// Those that a write to the value is known by.
std::array<const void*, 2> addressesOf(const IValue& value);
/// The write that made the time go from `time` to the next. Null where that is too long ago.
const Write* writeAt(std::uint64_t time);

/// Whether `test` holds for an item of a list or tuple, a value of a dict or a field of an object.
bool anyPart(const IValue& value, const std::function<bool(const IValue&)>& test);

} // namespace graphloupe::libtorch
