#pragma once

#include "core/ir/datum.h"

#include <optional>

namespace graphloupe {

/// Named values, grouped at the dots and slashes of their names.
struct WeightTree {
    struct Branch {
        /// Its part of the name. A group with one member is joined with it.
        std::string label;
        std::size_t parent = 0;
        /// Its position among the parent's children.
        std::size_t row = 0;
        /// In the file's order, except that numbered ones are sorted.
        std::vector<std::size_t> children;
        /// Which of the values it is. Absent for a group.
        std::optional<std::size_t> entry;
        /// The whole name of a value, or what those in a group begin with.
        std::string path;

        std::size_t tensors = 0;
        std::uint64_t elements = 0;
        std::uint64_t bytes = 0;
    };

    /// Of the values whose name or type has every word of `filter`, in any case.
    explicit WeightTree(std::span<const NamedDatum> entries, std::string_view filter = {});

    /// The first is the root, and each comes before its children, and after all below its elder siblings.
    std::vector<Branch> branches;
};

/// `12 tensors, 1,024 elements, 4 KiB`
std::string totalsText(const WeightTree::Branch& branch);
/// The type of a tensor, with its number if it is a scalar in memory, and any other value itself.
std::string entryText(const Datum& value);

} // namespace graphloupe
