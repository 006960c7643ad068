#pragma once

#include "core/ir/ids.h"
#include "core/ir/type.h"

#include <tuple>

namespace graphloupe {

/// The types of many values, which share a few dozen. The window asks for it after every step.
struct TypeTable {
    struct Entry {
        ValueId value;
        std::uint32_t type = 0;
    };

    std::vector<Type> types;
    std::vector<Entry> entries;

    static auto fields(auto& self) { return std::tie(self.types, self.entries); }
};

} // namespace graphloupe
