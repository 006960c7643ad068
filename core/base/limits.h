#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

/// What a file may ask for. Each is far above real models, and keeps a small file from taking the stack, all memory or
/// hours. docs/limits.md lists them.
namespace graphloupe::limits {

/// Of brackets, blocks, types and literals, in text and in JSON.
inline constexpr int textNesting = 200;
/// Of protobuf messages in binary ONNX and MindIR. Each level of nested graphs is three messages deep.
inline constexpr int messageNesting = 400;
/// Of graphs that read the values of others. MindSpore prints them side by side, so `textNesting` does not bound them.
inline constexpr std::size_t graphNesting = 2000;
/// Of calls in a run. MindSpore writes loops as recursion.
inline constexpr std::uint32_t callNesting = 100'000;

inline constexpr std::size_t rank = 128;
/// Leaves room to count the bits of the widest dtype.
inline constexpr std::int64_t elements = std::numeric_limits<std::int64_t>::max() / 256;
/// Of a splat or a sparse tensor, whose size the file's own size does not bound.
inline constexpr std::int64_t impliedElements = std::int64_t{1} << 34;

/// Of a type that is put together from aliases or repeats.
inline constexpr std::int64_t typeParts = 1024;
/// Of a module that is put together from others, each counted as often as it is held.
inline constexpr std::size_t objectParts = 1'000'000;
/// Earlier tensors that one tensor of an export may share memory with. Following them takes quadratic time.
inline constexpr std::size_t possibleAliases = 2'000;

inline constexpr std::uint64_t textBytes = std::uint64_t{4} << 30;
/// A zip archive may unpack to this much, or else to `unpackedRatio` times its own size.
inline constexpr std::uint64_t unpackedBytes = std::uint64_t{1} << 30;
inline constexpr std::uint64_t unpackedRatio = 100;

} // namespace graphloupe::limits
