#pragma once

#include "core/ir/datum.h"

#include <optional>
#include <string_view>

/// Dtypes, layouts and memory formats are symbols in a model, spelt as in Python: `torch.float32`.
namespace graphloupe::fx {

struct Enumerator {
    /// As libtorch's schemas call its type: `ScalarType`, `Layout` or `MemoryFormat`.
    std::string_view type;
    std::string_view name;
    /// What libtorch's operators take.
    std::int64_t code = 0;
    /// What an archive stores, or 0 where it cannot.
    std::int64_t storedCode = 0;
    DType dtype = DType::Unknown;
    /// In printed types: `f32`.
    std::string_view abbreviation;
};

inline constexpr std::string_view dtypeEnumeration = "ScalarType";

// Each is null where there is none.
/// Also by the other names that Python has for it, with or without `torch.`.
const Enumerator* enumeratorNamed(std::string_view name);
const Enumerator* enumeratorOfCode(std::string_view type, std::int64_t code);
const Enumerator* enumeratorOfStoredCode(std::string_view type, std::int64_t storedCode);
const Enumerator* enumeratorOf(DType dtype);
const Enumerator* enumeratorAbbreviated(std::string_view abbreviation);

/// libtorch's number for a symbol that is an enumerator.
std::optional<std::int64_t> enumeratorCode(const Datum& datum);

} // namespace graphloupe::fx
