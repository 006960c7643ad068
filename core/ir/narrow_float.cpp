#include "core/ir/narrow_float.h"

#include "core/base/error.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <mutex>
#include <vector>

namespace graphloupe {
namespace {

constexpr std::uint32_t absent = UINT32_MAX;

struct Layout {
    DType dtype;
    int mantissaBits;
    int bias;
    std::uint32_t signBit;
    std::uint32_t largest;
    std::uint32_t infinity;
    std::uint32_t nan;
};

constexpr std::array<Layout, 8> layouts{{
    {DType::Float16, 10, 15, 0x8000, 0x7BFF, 0x7C00, 0x7E00},
    {DType::BFloat16, 7, 127, 0x8000, 0x7F7F, 0x7F80, 0x7FC0},
    {DType::Float8E4M3FN, 3, 7, 0x80, 0x7E, absent, 0x7F},
    {DType::Float8E4M3FNUZ, 3, 8, 0x80, 0x7F, absent, 0x80},
    {DType::Float8E5M2, 2, 15, 0x80, 0x7B, 0x7C, 0x7E},
    {DType::Float8E5M2FNUZ, 2, 16, 0x80, 0x7F, absent, 0x80},
    {DType::Float4E2M1, 1, 1, 0x8, 0x7, absent, absent},
    {DType::Float8E8M0, 0, 127, 0, 0xFE, absent, 0xFF},
}};

std::size_t layoutIndex(DType dtype) {
    const auto* found = std::find_if(layouts.data(), layouts.data() + layouts.size(),
                                     [&](const Layout& layout) { return layout.dtype == dtype; });
    if (found == layouts.data() + layouts.size()) {
        fail("{} is not a float of at most 16 bits", dtypeName(dtype));
    }
    return found - layouts.data();
}

// E8M0 is a bare power of two: it has no sign, no zero and no subnormal numbers.
int lowestExponent(const Layout& layout) {
    return (layout.mantissaBits == 0 ? 0 : 1) - layout.bias;
}

float decode(const Layout& layout, std::uint32_t code) {
    const std::uint32_t magnitude = code & ~layout.signBit;
    const float sign = (code & layout.signBit) != 0 ? -1.0F : 1.0F;
    if (magnitude == layout.infinity) {
        return sign * std::numeric_limits<float>::infinity();
    }
    if (code == layout.nan || magnitude > layout.largest) {
        return std::numeric_limits<float>::quiet_NaN();
    }
    const std::uint32_t one = 1U << layout.mantissaBits;
    const int exponent = static_cast<int>(magnitude >> layout.mantissaBits) - layout.bias;
    const std::uint32_t significand = magnitude % one + (exponent < lowestExponent(layout) ? 0 : one);
    return sign * std::ldexp(static_cast<float>(significand),
                             std::max(exponent, lowestExponent(layout)) - layout.mantissaBits);
}

/// May exceed `layout.largest`.
std::int64_t roundMagnitude(const Layout& layout, double magnitude) {
    if (std::isinf(magnitude)) {
        return layout.largest + 1;
    }
    const int exponent = std::max(magnitude == 0 ? INT16_MIN : std::ilogb(magnitude), lowestExponent(layout));
    const auto significand = std::llrint(std::ldexp(magnitude, layout.mantissaBits - exponent));
    // A significand that rounds up to the next power of two carries into the exponent by itself.
    return std::max<std::int64_t>(0, (std::int64_t{exponent + layout.bias - 1} << layout.mantissaBits) + significand);
}

} // namespace

std::span<const float> narrowFloatTable(DType dtype) {
    static std::array<std::vector<float>, layouts.size()> tables;
    static std::array<std::once_flag, layouts.size()> filled;
    const std::size_t index = layoutIndex(dtype);
    std::call_once(filled[index], [&] {
        for (std::uint32_t code = 0; code < 1U << bitsPerElement(dtype); ++code) {
            tables[index].push_back(decode(layouts[index], code));
        }
    });
    return tables[index];
}

std::uint32_t encodeNarrowFloat(DType dtype, double number, bool saturate) {
    const Layout& layout = layouts[layoutIndex(dtype)];
    if (std::isnan(number)) {
        return layout.nan == absent ? layout.signBit : layout.nan;
    }
    const std::uint32_t sign = std::signbit(number) ? layout.signBit : 0;
    const std::int64_t magnitude = roundMagnitude(layout, std::abs(number));
    if (magnitude > layout.largest) {
        if (saturate || layout.nan == absent) {
            return sign | layout.largest;
        }
        return layout.infinity == absent ? layout.nan : sign | layout.infinity;
    }
    const std::uint32_t code = sign | static_cast<std::uint32_t>(magnitude);
    // The FNUZ dtypes spend the pattern of negative zero on NaN.
    return code == layout.nan ? 0 : code;
}

} // namespace graphloupe
