#include "core/ir/dtype.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace graphloupe {
namespace {

enum class Category { Other, Float, Signed, Unsigned, Complex };

struct Traits {
    std::string_view name;
    int bits;
    Category kind;
};

// Indexed by the dtype's code.
constexpr std::array<Traits, 27> table{{
    {"unknown", 0, Category::Other},         {"float32", 32, Category::Float},
    {"uint8", 8, Category::Unsigned},        {"int8", 8, Category::Signed},
    {"uint16", 16, Category::Unsigned},      {"int16", 16, Category::Signed},
    {"int32", 32, Category::Signed},         {"int64", 64, Category::Signed},
    {"string", 0, Category::Other},          {"bool", 8, Category::Other},
    {"float16", 16, Category::Float},        {"float64", 64, Category::Float},
    {"uint32", 32, Category::Unsigned},      {"uint64", 64, Category::Unsigned},
    {"complex64", 64, Category::Complex},    {"complex128", 128, Category::Complex},
    {"bfloat16", 16, Category::Float},       {"float8_e4m3fn", 8, Category::Float},
    {"float8_e4m3fnuz", 8, Category::Float}, {"float8_e5m2", 8, Category::Float},
    {"float8_e5m2fnuz", 8, Category::Float}, {"uint4", 4, Category::Unsigned},
    {"int4", 4, Category::Signed},           {"float4_e2m1fn", 4, Category::Float},
    {"float8_e8m0fnu", 8, Category::Float},  {"uint2", 2, Category::Unsigned},
    {"int2", 2, Category::Signed},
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
    return traits(dtype).kind == Category::Float;
}

bool isInteger(DType dtype) {
    return isSignedInteger(dtype) || traits(dtype).kind == Category::Unsigned;
}

bool isSignedInteger(DType dtype) {
    return traits(dtype).kind == Category::Signed;
}

bool isComplex(DType dtype) {
    return traits(dtype).kind == Category::Complex;
}

} // namespace graphloupe
