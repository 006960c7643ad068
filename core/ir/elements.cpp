#include "core/ir/elements.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/narrow_float.h"
#include "core/ir/packed_bits.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>

namespace graphloupe {
namespace {

template <typename Number>
Number truncated(double number) {
    if constexpr (std::is_integral_v<Number>) {
        // The conversion is undefined outside the integers' range.
        return std::isnan(number) ? 0 : static_cast<Number>(std::clamp(number, -0x1p63, 0x1p63 - 1024));
    } else {
        return number;
    }
}

template <typename Stored, typename Number>
void convertAll(const std::byte* data, std::span<Number> out) {
    std::transform(reinterpret_cast<const Stored*>(data), reinterpret_cast<const Stored*>(data) + out.size(),
                   out.begin(), [](Stored element) {
                       if constexpr (std::is_integral_v<Stored>) {
                           return static_cast<Number>(element);
                       } else if constexpr (std::is_floating_point_v<Stored>) {
                           return truncated<Number>(element);
                       } else {
                           return truncated<Number>(std::abs(element));
                       }
                   });
}

template <typename Number>
void convertNarrow(DType dtype, const std::byte* data, std::span<Number> out) {
    const int bits = bitsPerElement(dtype);
    const std::span<const float> table = isFloat(dtype) ? narrowFloatTable(dtype) : std::span<const float>();
    const std::int64_t signBit = isSignedInteger(dtype) ? 1 << (bits - 1) : 0;
    for (std::int64_t i = 0; i < std::ssize(out); ++i) {
        const auto code = static_cast<std::int64_t>(bits == 16 ? readBits(data, 16, i) : readBits(data, bits, i));
        out[i] = table.empty() ? static_cast<Number>((code ^ signBit) - signBit) : truncated<Number>(table[code]);
    }
}

template <typename Number>
void readNumbers(const Tensor& tensor, std::int64_t first, std::span<Number> out) {
    const Tensor range = tensor.loadedRange(first, std::ssize(out));
    const std::byte* data = range.bytes().data();
    switch (tensor.dtype) {
    case DType::Float32: return convertAll<float>(data, out);
    case DType::Float64: return convertAll<double>(data, out);
    case DType::Int8: return convertAll<std::int8_t>(data, out);
    case DType::Int16: return convertAll<std::int16_t>(data, out);
    case DType::Int32: return convertAll<std::int32_t>(data, out);
    case DType::Int64: return convertAll<std::int64_t>(data, out);
    case DType::Bool:
    case DType::UInt8: return convertAll<std::uint8_t>(data, out);
    case DType::UInt16: return convertAll<std::uint16_t>(data, out);
    case DType::UInt32: return convertAll<std::uint32_t>(data, out);
    case DType::UInt64: return convertAll<std::uint64_t>(data, out);
    case DType::Complex64: return convertAll<std::complex<float>>(data, out);
    case DType::Complex128: return convertAll<std::complex<double>>(data, out);
    default: return convertNarrow(tensor.dtype, data, out);
    }
}

template <typename Number>
std::vector<Number> allNumbers(const Tensor& tensor) {
    const Tensor loaded = tensor.loaded();
    std::vector<Number> numbers(loaded.elementCount());
    readNumbers(loaded, 0, std::span(numbers));
    return numbers;
}

/// The bits of the element, or of its real part.
template <typename Number>
std::uint64_t encode(DType dtype, Number number) {
    switch (dtype) {
    case DType::Complex64:
    case DType::Float32: return std::bit_cast<std::uint32_t>(static_cast<float>(number));
    case DType::Complex128:
    case DType::Float64: return std::bit_cast<std::uint64_t>(static_cast<double>(number));
    case DType::Bool: return number != 0 ? 1 : 0;
    default: break;
    }
    if (isFloat(dtype)) {
        return encodeNarrowFloat(dtype, static_cast<double>(number));
    }
    if constexpr (std::is_integral_v<Number>) {
        return static_cast<std::uint64_t>(number);
    } else {
        return number >= 0x1p63 && number < 0x1p64 ? static_cast<std::uint64_t>(number)
                                                   : static_cast<std::uint64_t>(truncated<std::int64_t>(number));
    }
}

template <typename Number>
Tensor fromNumbers(DType dtype, Sizes sizes, std::span<const Number> numbers) {
    if (bitsPerElement(dtype) == 0) {
        fail("numbers cannot be stored as {}", dtypeName(dtype));
    }
    if (std::ssize(numbers) != elementCount(sizes)) {
        fail("a tensor of shape {} cannot hold {} numbers", sizesText(sizes), numbers.size());
    }
    const int parts = isComplex(dtype) ? 2 : 1;
    const int bits = bitsPerElement(dtype) / parts;
    const auto fill = [&](std::span<std::byte> out) {
        std::ranges::fill(out, std::byte{});
        for (std::int64_t i = 0; i < std::ssize(numbers); ++i) {
            writeBits(out.data(), bits, i * parts, encode(dtype, numbers[i]));
        }
    };
    return Tensor::fromBytes(dtype, std::move(sizes), Bytes::build(byteCount(dtype, std::ssize(numbers)), fill));
}

template <typename Part>
std::string complexText(const Tensor& element) {
    const auto* parts = reinterpret_cast<const Part*>(element.bytes().data());
    return fmt::format("{}{:+}j", parts[0], parts[1]);
}

std::string narrowFloatText(DType dtype, double number) {
    for (int digits = 1; std::isfinite(number) && digits < 9; ++digits) {
        const double rounded = parseDouble(fmt::format("{:.{}g}", number, digits)).value_or(number);
        if (encodeNarrowFloat(dtype, rounded) == encodeNarrowFloat(dtype, number)) {
            return fmt::to_string(rounded);
        }
    }
    return fmt::to_string(number);
}

} // namespace

void readDoubles(const Tensor& tensor, std::int64_t first, std::span<double> out) {
    readNumbers(tensor, first, out);
}

std::vector<double> toDoubles(const Tensor& tensor) {
    return allNumbers<double>(tensor);
}

std::vector<std::int64_t> toInts(const Tensor& tensor) {
    return allNumbers<std::int64_t>(tensor);
}

std::string elementText(const Tensor& tensor, std::int64_t index) {
    const Tensor element = tensor.loadedRange(index, 1);
    switch (tensor.dtype) {
    case DType::String: return printable(element.strings()[0]);
    case DType::Bool: return toInts(element)[0] != 0 ? "true" : "false";
    case DType::UInt64: return fmt::to_string(static_cast<std::uint64_t>(toInts(element)[0]));
    case DType::Float32: return fmt::to_string(static_cast<float>(toDoubles(element)[0]));
    case DType::Float64: return fmt::to_string(toDoubles(element)[0]);
    case DType::Complex64: return complexText<float>(element);
    case DType::Complex128: return complexText<double>(element);
    default: break;
    }
    return isFloat(tensor.dtype) ? narrowFloatText(tensor.dtype, toDoubles(element)[0])
                                 : fmt::to_string(toInts(element)[0]);
}

Tensor tensorFromDoubles(DType dtype, Sizes sizes, std::span<const double> numbers) {
    return fromNumbers(dtype, std::move(sizes), numbers);
}

Tensor tensorFromInts(DType dtype, Sizes sizes, std::span<const std::int64_t> numbers) {
    return fromNumbers(dtype, std::move(sizes), numbers);
}

Tensor filledTensor(DType dtype, Sizes sizes, double number) {
    return {dtype, std::move(sizes), SplatData{tensorFromDoubles(dtype, {}, {&number, 1}).bytes()}};
}

Tensor castTensor(const Tensor& tensor, DType dtype) {
    if (tensor.dtype == dtype) {
        return tensor;
    }
    if (isComplex(tensor.dtype)) {
        fail("{} cannot be converted to {}", dtypeName(tensor.dtype), dtypeName(dtype));
    }
    return isInteger(tensor.dtype) && isInteger(dtype) ? tensorFromInts(dtype, tensor.sizes, toInts(tensor))
                                                       : tensorFromDoubles(dtype, tensor.sizes, toDoubles(tensor));
}

bool sameTensor(const Tensor& a, const Tensor& b) {
    if (a.type() != b.type() || a.isMissing() != b.isMissing()) {
        return false;
    }
    if (a.isMissing()) {
        return true;
    }
    if (a.dtype == DType::String) {
        return a.loaded().strings() == b.loaded().strings();
    }
    const auto* splatOfA = std::get_if<SplatData>(&a.storage);
    const auto* splatOfB = std::get_if<SplatData>(&b.storage);
    if (splatOfA && splatOfB && a.elementCount() > 0) {
        return sameTensor({a.dtype, {}, splatOfA->element}, {b.dtype, {}, splatOfB->element});
    }
    constexpr std::int64_t piece = 1 << 20;
    for (std::int64_t first = 0; first < a.elementCount(); first += piece) {
        const std::int64_t count = std::min(piece, a.elementCount() - first);
        const Tensor left = a.loadedRange(first, count);
        const Tensor right = b.loadedRange(first, count);
        // The spare bits of the last byte mean nothing.
        const bool same = bitsPerElement(a.dtype) >= 8 ? left.bytes().view() == right.bytes().view()
                                                       : toDoubles(left) == toDoubles(right);
        if (!same) {
            return false;
        }
    }
    return true;
}

std::optional<Tensor> asTensor(const Datum& datum) {
    switch (datum.kind()) {
    case Datum::Kind::Tensor: return datum.tensor();
    case Datum::Kind::Bool: return tensorFromInts(DType::Bool, {}, std::array{datum.asInt()});
    case Datum::Kind::Int: return tensorFromInts(DType::Int64, {}, std::array{datum.asInt()});
    case Datum::Kind::Float: return tensorFromDoubles(DType::Float64, {}, std::array{datum.asFloat()});
    case Datum::Kind::String: return Tensor::fromStrings({}, {datum.text()});
    default: return std::nullopt;
    }
}

} // namespace graphloupe
