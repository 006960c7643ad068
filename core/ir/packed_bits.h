#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace graphloupe {

/// The bits of element `index`, in an array of elements that are `bits` wide, at most 64.
inline std::uint64_t readBits(const std::byte* data, int bits, std::int64_t index) {
    if (bits < 8) {
        const std::int64_t position = index * bits;
        return (std::to_integer<unsigned>(data[position / 8]) >> (position % 8)) & ((1U << bits) - 1);
    }
    std::uint64_t code = 0;
    std::memcpy(&code, data + index * (bits / 8), bits / 8);
    return code;
}

inline void writeBits(std::byte* data, int bits, std::int64_t index, std::uint64_t code) {
    if (bits < 8) {
        const std::int64_t position = index * bits;
        const auto mask = static_cast<std::byte>(((1U << bits) - 1) << (position % 8));
        std::byte& target = data[position / 8];
        target = (target & ~mask) | (static_cast<std::byte>(code << (position % 8)) & mask);
    } else {
        std::memcpy(data + index * (bits / 8), &code, bits / 8);
    }
}

/// For elements of any width.
inline void copyElement(std::byte* to, std::int64_t toIndex, const std::byte* from, std::int64_t fromIndex, int bits) {
    if (bits < 8) {
        writeBits(to, bits, toIndex, readBits(from, bits, fromIndex));
    } else {
        std::memcpy(to + toIndex * (bits / 8), from + fromIndex * (bits / 8), bits / 8);
    }
}

} // namespace graphloupe
