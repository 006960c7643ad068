#pragma once

#include <cstdint>

namespace graphloupe {

/// A seed for one of many streams, by SplitMix64's finaliser.
constexpr std::uint64_t mixSeed(std::uint64_t seed, std::uint64_t stream) {
    std::uint64_t mixed = seed + (stream + 1) * 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
}

} // namespace graphloupe
