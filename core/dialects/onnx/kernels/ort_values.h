#pragma once

#include "core/ir/datum.h"

#include <memory>

struct OrtValue;

/// Between data and ONNX Runtime's values. The numbers of a tensor are shared, unless they are very few.
namespace graphloupe {

struct OrtValueDeleter {
    void operator()(OrtValue* value) const;
};
using OrtValuePtr = std::unique_ptr<OrtValue, OrtValueDeleter>;

/// The type that `toOrt` gives it, without shapes. A number is a tensor of rank 0.
Type ortTypeOf(const Datum& datum);
/// Good for as long as `datum` lives.
OrtValuePtr toOrt(const Datum& datum);
Datum fromOrt(OrtValuePtr value);

} // namespace graphloupe
