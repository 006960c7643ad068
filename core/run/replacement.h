#pragma once

#include "core/ir/datum.h"

#include <tuple>
#include <vector>

namespace graphloupe {

/// Data from the user that takes the place of one value, or of all results of a node, which then does not run.
struct Replacement {
    ValueId value;
    NodeId node;
    /// Of the frame; -1 for a weight.
    std::int64_t ordinal = -1;
    std::vector<Datum> data;

    static auto fields(auto& self) { return std::tie(self.value, self.node, self.ordinal, self.data); }
};

/// Adds it, in place of an earlier one for the same thing.
inline void supersede(std::vector<Replacement>& replacements, Replacement latest) {
    std::erase_if(replacements, [&](const Replacement& other) {
        return other.value == latest.value && other.node == latest.node && other.ordinal == latest.ordinal;
    });
    replacements.push_back(std::move(latest));
}

} // namespace graphloupe
