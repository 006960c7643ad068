#pragma once

#include "core/lower/rules.h"

namespace graphloupe::aten {

/// What the walk over a graph must know of an operator.
struct Operator {
    /// How its result relates to its first input.
    enum class Sharing : std::uint8_t {
        None,
        Same,     ///< It is that input, unless the rule made something new.
        Reshaped, ///< A view with the elements in their order. Of an input that is not contiguous, it may be a copy.
        View,
    };

    /// Without `aten::`, the overload and the underscore of an in-place form.
    std::string name;
    /// Null where there is none.
    const lower::Rule* rule = nullptr;
    Sharing sharing = Sharing::None;
    /// The input that is overwritten with the result.
    std::optional<std::size_t> target;
};

Operator operatorOf(std::string_view printed);

} // namespace graphloupe::aten
