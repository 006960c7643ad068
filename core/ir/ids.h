#pragma once

#include <compare>
#include <cstdint>
#include <functional>

namespace graphloupe {

/// Names one element of a model for good: edits never reuse or shift an id. The default id names nothing.
template <typename Element>
struct Id {
    static constexpr std::uint32_t none = UINT32_MAX;
    std::uint32_t index = none;

    explicit operator bool() const { return index != none; }
    auto operator<=>(const Id&) const = default;
};

struct Node;
struct Value;
struct Graph;
using NodeId = Id<Node>;
using ValueId = Id<Value>;
using GraphId = Id<Graph>;

} // namespace graphloupe

template <typename Element>
struct std::hash<graphloupe::Id<Element>> {
    std::size_t operator()(graphloupe::Id<Element> id) const noexcept { return id.index; }
};
