#pragma once

#include "core/ir/datum.h"

#include <array>
#include <unordered_map>

namespace graphloupe {

/// The `index`th of some positions that spread evenly over `count` elements, without falling in step with any axis.
std::int64_t spreadPosition(std::int64_t index, std::int64_t count);

/// Finds tensors by what they hold, from a few elements of each.
class ContentIndex {
public:
    void add(ValueId value, const Datum& datum);
    /// The one of the same element count whose samples are nearest, if they are near at all. Of equals, the last added.
    ValueId nearest(const Datum& datum) const;

private:
    using Samples = std::array<double, 16>;
    /// Nothing where they could be anybody's: too few, or all alike.
    static std::optional<Samples> sample(const Datum& datum);

    std::unordered_map<std::int64_t, std::vector<std::pair<ValueId, Samples>>> byCount_;
};

} // namespace graphloupe
