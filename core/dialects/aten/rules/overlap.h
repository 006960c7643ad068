#pragma once

#include "core/dialects/aten/rules/storage.h"

namespace graphloupe::aten {

/// How the elements of two tensors lie to each other in memory, for all inputs.
enum class Intersection : std::uint8_t {
    None,
    NoneOrAll, ///< If they share memory, each element lies where its counterpart does.
    Unknown,
};

Intersection intersectionOf(const Storage& storage, Storage::Id first, Storage::Id second);

} // namespace graphloupe::aten
