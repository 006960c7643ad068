#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace graphloupe {

/// Bytes that never change, and whatever keeps them alive: a buffer, a file mapping, a runtime's tensor.
struct Bytes {
    std::shared_ptr<const void> owner;
    std::span<const std::byte> span;

    static Bytes fromString(std::string text) {
        auto owned = std::make_shared<const std::string>(std::move(text));
        return {owned, std::as_bytes(std::span(*owned))};
    }

    /// `size` new bytes, aligned for every dtype, that `fill(std::span<std::byte>)` must write in full.
    template <typename Fill>
    static Bytes build(std::size_t size, Fill&& fill) {
        const std::shared_ptr<std::byte[]> buffer(new std::byte[size]);
        fill(std::span<std::byte>(buffer.get(), size));
        return {buffer, {buffer.get(), size}};
    }

    const std::byte* data() const { return span.data(); }
    std::size_t size() const { return span.size(); }
    std::string_view view() const { return {reinterpret_cast<const char*>(span.data()), span.size()}; }
    Bytes slice(std::size_t offset, std::size_t count) const { return {owner, span.subspan(offset, count)}; }
};

} // namespace graphloupe
