#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace graphloupe {

/// The numbers are ONNX's. A code that is not listed is kept as it is, and has no elements that can be read.
enum class DType : std::int32_t {
    Unknown = 0,
    Float32 = 1,
    UInt8 = 2,
    Int8 = 3,
    UInt16 = 4,
    Int16 = 5,
    Int32 = 6,
    Int64 = 7,
    String = 8,
    Bool = 9,
    Float16 = 10,
    Float64 = 11,
    UInt32 = 12,
    UInt64 = 13,
    Complex64 = 14,
    Complex128 = 15,
    BFloat16 = 16,
    Float8E4M3FN = 17,
    Float8E4M3FNUZ = 18,
    Float8E5M2 = 19,
    Float8E5M2FNUZ = 20,
    UInt4 = 21,
    Int4 = 22,
    Float4E2M1 = 23,
    Float8E8M0 = 24,
    UInt2 = 25,
    Int2 = 26,
};

std::span<const DType> allDTypes();
/// As NumPy and ml_dtypes spell it: `float32`, `bfloat16`, `float8_e4m3fn`.
std::string dtypeName(DType dtype);
std::optional<DType> parseDType(std::string_view name);

/// 0 for strings and unknown dtypes. Elements narrower than a byte are packed, the first in the lowest bits.
int bitsPerElement(DType dtype);
bool isFloat(DType dtype);
bool isInteger(DType dtype);
bool isSignedInteger(DType dtype);
bool isComplex(DType dtype);

} // namespace graphloupe
