#include "core/base/error.h"
#include "core/dialects/onnx/kernels/own/axis_slices.h"
#include "core/dialects/onnx/kernels/own/kernels.h"
#include "core/ir/elements.h"
#include "core/ir/narrow_float.h"

#include <algorithm>
#include <cmath>

namespace graphloupe::own {
namespace {

double asPowerOfTwo(double number, std::string_view mode, bool saturate) {
    int exponent = 0;
    const double fraction = std::frexp(std::abs(number), &exponent);
    const bool up = mode == "up" ? fraction > 0.5 : mode == "nearest" && fraction >= 0.75;
    const double power =
        std::isfinite(number) && number != 0 ? std::ldexp(1.0, up ? exponent : exponent - 1) : std::abs(number);
    const double bounded = std::clamp(power, 0x1p-127, 0x1p127);
    return saturate || bounded == power ? bounded : NAN;
}

Tensor rounded(std::vector<double> numbers, DType dtype, Sizes sizes, const Operands& operands) {
    const bool saturate = operands.attribute("saturate") != Datum::ofInt(0);
    if (dtype == DType::Float8E8M0) {
        const Datum mode = operands.attribute("round_mode");
        for (double& number : numbers) {
            number = asPowerOfTwo(number, mode.isNone() ? "up" : mode.text(), saturate);
        }
    } else if (isFloat(dtype) && bitsPerElement(dtype) <= 8 && saturate) {
        const double largest = narrowFloatTable(dtype)[encodeNarrowFloat(dtype, INFINITY, true)];
        for (double& number : numbers) {
            number = std::clamp(number, -largest, largest);
        }
    }
    return tensorFromDoubles(dtype, std::move(sizes), numbers);
}

/// A scale or zero point, for one tensor, one axis or blocks of an axis, spread over the elements of the data.
std::vector<double> spread(const Operands& operands, std::size_t slot) {
    const Tensor& data = operands[0];
    const std::vector<double> given = operands.has(slot) ? toDoubles(operands[slot]) : std::vector{0.0};
    std::vector<double> numbers(data.elementCount(), given.size() == 1 ? given[0] : 0);
    if (given.size() == 1) {
        return numbers;
    }
    const AroundAxis axis(data, operands.integer("axis"));
    const std::int64_t block = operands.integer("block_size");
    const std::int64_t blocks = block > 0 ? (axis.length + block - 1) / block : 0;
    if (std::ssize(given) != (block > 0 ? axis.outer * blocks * axis.inner : axis.length)) {
        fail("a scale or zero point of shape {} does not fit data of shape {}", sizesText(operands[slot].sizes),
             sizesText(data.sizes));
    }
    for (std::int64_t i = 0; i < std::ssize(numbers); ++i) {
        const std::int64_t along = i / axis.inner % axis.length;
        const std::int64_t row = i / axis.inner / axis.length;
        numbers[i] = given[block > 0 ? (row * blocks + along / block) * axis.inner + i % axis.inner : along];
    }
    return numbers;
}

DType outputDType(const Operands& operands, DType otherwise) {
    return operands.integer("output_dtype") != 0 ? static_cast<DType>(operands.integer("output_dtype")) : otherwise;
}

} // namespace

Tensor cast(const Operands& operands) {
    const Tensor& input = operands[0];
    const auto dtype = static_cast<DType>(operands.attribute("to").asInt());
    return isFloat(dtype) ? rounded(toDoubles(input), dtype, input.sizes, operands) : castTensor(input, dtype);
}

Tensor bitCast(const Operands& operands) {
    const Tensor& input = operands[0];
    const auto dtype = static_cast<DType>(operands.integer("to"));
    if (bitsPerElement(dtype) != bitsPerElement(input.dtype)) {
        fail("{} and {} differ in width", dtypeName(input.dtype), dtypeName(dtype));
    }
    return Tensor::fromBytes(dtype, input.sizes, input.bytes()).loaded();
}

Tensor quantizeLinear(const Operands& operands) {
    const DType dtype = outputDType(operands, operands.has(2) ? operands[2].dtype : DType::UInt8);
    std::vector<double> numbers = toDoubles(operands[0]);
    std::ranges::transform(numbers, spread(operands, 1), numbers.begin(), std::divides());
    // The division has the precision of the scale, unless the node names another.
    const DType precision = operands.integer("precision") != 0 ? static_cast<DType>(operands.integer("precision"))
                            : bitsPerElement(operands[1].dtype) == 16 ? operands[1].dtype
                                                                      : DType::Float32;
    numbers = toDoubles(tensorFromDoubles(precision, operands[0].sizes, numbers));
    const double count = std::ldexp(1.0, bitsPerElement(dtype));
    const double lowest = isSignedInteger(dtype) ? -count / 2 : 0;
    std::ranges::transform(numbers, spread(operands, 2), numbers.begin(), [&](double number, double zeroPoint) {
        return isFloat(dtype) ? number + zeroPoint
                              : std::clamp(std::nearbyint(number) + zeroPoint, lowest, lowest + count - 1);
    });
    return rounded(std::move(numbers), dtype, operands[0].sizes, operands);
}

Tensor dequantizeLinear(const Operands& operands) {
    std::vector<double> numbers = toDoubles(operands[0]);
    std::ranges::transform(numbers, spread(operands, 2), numbers.begin(), std::minus());
    std::ranges::transform(numbers, spread(operands, 1), numbers.begin(), std::multiplies());
    return tensorFromDoubles(outputDType(operands, operands[1].dtype), operands[0].sizes, numbers);
}

} // namespace graphloupe::own
