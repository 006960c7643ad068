#include "core/ir/dtype.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace graphloupe {
namespace {

enum class Kind { Other, Float, Signed, Unsigned, Complex };

struct Traits {
    std::string_view name;
    int bits;
    Kind kind;
};

// Indexed by the dtype's code.
constexpr std::array<Traits, 27> table{{
    {"unknown", 0, Kind::Other},         {"float32", 32, Kind::Float},
    {"uint8", 8, Kind::Unsigned},        {"int8", 8, Kind::Signed},
    {"uint16", 16, Kind::Unsigned},      {"int16", 16, Kind::Signed},
    {"int32", 32, Kind::Signed},         {"int64", 64, Kind::Signed},
    {"string", 0, Kind::Other},          {"bool", 8, Kind::Other},
    {"float16", 16, Kind::Float},        {"float64", 64, Kind::Float},
    {"uint32", 32, Kind::Unsigned},      {"uint64", 64, Kind::Unsigned},
    {"complex64", 64, Kind::Complex},    {"complex128", 128, Kind::Complex},
    {"bfloat16", 16, Kind::Float},       {"float8_e4m3fn", 8, Kind::Float},
    {"float8_e4m3fnuz", 8, Kind::Float}, {"float8_e5m2", 8, Kind::Float},
    {"float8_e5m2fnuz", 8, Kind::Float}, {"uint4", 4, Kind::Unsigned},
    {"int4", 4, Kind::Signed},           {"float4_e2m1fn", 4, Kind::Float},
    {"float8_e8m0fnu", 8, Kind::Float},  {"uint2", 2, Kind::Unsigned},
    {"int2", 2, Kind::Signed},
}};

bool isListed(DType dtype) {
    return static_cast<std::size_t>(dtype) < table.size();
}

const Traits& traits(DType dtype) {
    return table[isListed(dtype) ? static_cast<std::size_t>(dtype) : 0];
}

} // namespace

std::span<const DType> allDTypes() {
    static constexpr auto all = [] {
        std::array<DType, table.size() - 1> dtypes{};
        std::ranges::generate(dtypes, [code = 0]() mutable { return static_cast<DType>(++code); });
        return dtypes;
    }();
    return all;
}

std::string dtypeName(DType dtype) {
    return isListed(dtype) ? std::string(traits(dtype).name) : fmt::format("dtype{}", static_cast<int>(dtype));
}

std::optional<DType> parseDType(std::string_view name) {
    const auto dtypes = allDTypes();
    const auto found = std::ranges::find(dtypes, name, [](DType dtype) { return traits(dtype).name; });
    return found == dtypes.end() ? std::nullopt : std::optional(*found);
}

int bitsPerElement(DType dtype) {
    return traits(dtype).bits;
}

bool isFloat(DType dtype) {
    return traits(dtype).kind == Kind::Float;
}

bool isInteger(DType dtype) {
    return isSignedInteger(dtype) || traits(dtype).kind == Kind::Unsigned;
}

bool isSignedInteger(DType dtype) {
    return traits(dtype).kind == Kind::Signed;
}

bool isComplex(DType dtype) {
    return traits(dtype).kind == Kind::Complex;
}

} // namespace graphloupe
