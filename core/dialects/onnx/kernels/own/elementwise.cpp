#include "core/base/error.h"
#include "core/dialects/onnx/kernels/own/kernels.h"
#include "core/dialects/onnx/kernels/own/positions.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace graphloupe::own {
namespace {

template <typename Function>
Tensor mapped(const Tensor& x, Function function) {
    return withNumberType(x.dtype, [&]<typename Number>(Number) {
        std::vector<Number> numbers = numbersOf<Number>(x);
        std::ranges::transform(numbers, numbers.begin(), function);
        return tensorOf(x.dtype, x.sizes, numbers);
    });
}

/// With broadcasting, in the dtype of `a`.
template <typename Function>
Tensor combined(const Tensor& a, const Tensor& b, Function function) {
    const Sizes sizes = broadcastSizes(a.sizes, b.sizes);
    return withNumberType(a.dtype, [&]<typename Number>(Number) {
        std::vector<Number> numbers = numbersOf<Number>(broadcastTo(a, sizes));
        std::ranges::transform(numbers, numbersOf<Number>(broadcastTo(b, sizes)), numbers.begin(), function);
        return tensorOf(a.dtype, sizes, numbers);
    });
}

Tensor elementwiseMax(const Tensor& a, const Tensor& b) {
    return combined(a, b, [](auto x, auto y) { return largerOf(x, y); });
}

Tensor elementwiseMin(const Tensor& a, const Tensor& b) {
    return combined(a, b, [](auto x, auto y) { return smallerOf(x, y); });
}

} // namespace

RealFunction realFunction(std::string_view name) {
    static const std::unordered_map<std::string_view, RealFunction> functions{
        {"Acos", [](double x, double, double) { return std::acos(x); }},
        {"Acosh", [](double x, double, double) { return std::acosh(x); }},
        {"Affine", [](double x, double alpha, double beta) { return alpha * x + beta; }},
        {"Asin", [](double x, double, double) { return std::asin(x); }},
        {"Asinh", [](double x, double, double) { return std::asinh(x); }},
        {"Atan", [](double x, double, double) { return std::atan(x); }},
        {"Atanh", [](double x, double, double) { return std::atanh(x); }},
        {"Cos", [](double x, double, double) { return std::cos(x); }},
        {"Cosh", [](double x, double, double) { return std::cosh(x); }},
        {"Elu", [](double x, double alpha, double) { return x < 0 ? alpha * std::expm1(x) : x; }},
        {"Erf", [](double x, double, double) { return std::erf(x); }},
        {"HardSigmoid", [](double x, double alpha, double beta) { return std::clamp(alpha * x + beta, 0.0, 1.0); }},
        {"LeakyRelu", [](double x, double alpha, double) { return x < 0 ? alpha * x : x; }},
        {"Relu", [](double x, double, double) { return largerOf(x, 0.0); }},
        {"ScaledTanh", [](double x, double alpha, double beta) { return alpha * std::tanh(beta * x); }},
        {"Selu", [](double x, double alpha, double gamma) { return gamma * (x <= 0 ? alpha * std::expm1(x) : x); }},
        {"Shrink",
         [](double x, double limit, double bias) { return x < -limit  ? x + bias
                                                          : x > limit ? x - bias
                                                                      : 0; }},
        {"Sigmoid", [](double x, double, double) { return 1 / (1 + std::exp(-x)); }},
        {"Sinh", [](double x, double, double) { return std::sinh(x); }},
        {"Softplus", [](double x, double, double) { return largerOf(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }},
        {"Softsign", [](double x, double, double) { return x / (1 + std::abs(x)); }},
        {"Tan", [](double x, double, double) { return std::tan(x); }},
        {"Tanh", [](double x, double, double) { return std::tanh(x); }},
        {"ThresholdedRelu", [](double x, double alpha, double) { return x > alpha ? x : 0.0; }},
    };
    const auto found = functions.find(name);
    return found == functions.end() ? nullptr : found->second;
}

Tensor realElementwise(const Operands& operands) {
    const std::string& op = operands.node.op;
    const RealFunction function = realFunction(op);
    const double alpha = operands.number(op == "Shrink" ? "lambd" : "alpha");
    const double beta = operands.number(op == "Shrink" ? "bias" : op == "Selu" ? "gamma" : "beta");
    std::vector<double> numbers = toDoubles(operands[0]);
    for (double& number : numbers) {
        number = function(number, alpha, beta);
    }
    return tensorFromDoubles(operands[0].dtype, operands[0].sizes, numbers);
}

Tensor relu(const Operands& operands) {
    return mapped(operands[0], []<typename Number>(Number x) { return largerOf(x, Number()); });
}

Tensor sign(const Operands& operands) {
    return mapped(operands[0], []<typename Number>(Number x) { return x > 0 ? Number(1) : x < 0 ? Number(-1) : x; });
}

Tensor maxOrMin(const Operands& operands) {
    Tensor result = operands[0];
    for (std::size_t slot = 1; slot < operands.size(); ++slot) {
        result = (operands.node.op == "Max" ? elementwiseMax : elementwiseMin)(result, operands[slot]);
    }
    return result;
}

Tensor mean(const Operands& operands) {
    Tensor sum = castTensor(operands[0], DType::Float64);
    for (std::size_t slot = 1; slot < operands.size(); ++slot) {
        sum = combined(sum, operands[slot], [](auto x, auto y) { return sumOf(x, y); });
    }
    const auto divided = [&]<typename Number>(Number x) { return x / static_cast<Number>(operands.size()); };
    return castTensor(mapped(sum, divided), operands[0].dtype);
}

Tensor clip(const Operands& operands) {
    const Sizes& sizes = operands[0].sizes;
    const auto bound = [&](std::size_t slot) {
        if (operands[slot].elementCount() != 1) {
            fail("a bound must be a single element, but has the shape {}", sizesText(operands[slot].sizes));
        }
        return broadcastTo(picked(operands[slot], {}, {0}), sizes);
    };
    const Tensor raised = operands.has(1) ? elementwiseMax(operands[0], bound(1)) : operands[0];
    return operands.has(2) ? elementwiseMin(raised, bound(2)) : raised;
}

Tensor mod(const Operands& operands) {
    const bool followsDividend = operands.integer("fmod") != 0;
    return combined(operands[0], operands[1], [&]<typename Number>(Number x, Number y) -> Number {
        if constexpr (std::is_floating_point_v<Number>) {
            if (!followsDividend) {
                fail("fmod must be 1 for floats");
            }
            return std::fmod(x, y);
        } else {
            if (y == 0) {
                fail("an integer is divided by zero");
            }
            // The lowest integer divided by -1 would overflow.
            const Number rest = std::is_signed_v<Number> && y == Number(-1) ? 0 : x % y;
            return !followsDividend && rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
        }
    });
}

Tensor prelu(const Operands& operands) {
    return combined(operands[0], broadcastTo(operands[1], operands[0].sizes),
                    [](auto x, auto slope) { return x < 0 ? productOf(x, slope) : x; });
}

Tensor pow(const Operands& operands) {
    const Tensor& base = operands[0];
    if (isInteger(base.dtype) && isFloat(operands[1].dtype)) {
        const auto power = [](auto x, auto y) { return static_cast<decltype(x)>(std::pow(x, y)); };
        return castTensor(combined(castTensor(base, DType::Float64), operands[1], power), base.dtype);
    }
    return combined(base, operands[1], []<typename Number>(Number x, Number exponent) -> Number {
        if constexpr (std::is_floating_point_v<Number>) {
            return std::pow(x, exponent);
        } else {
            if (exponent < 0 && x != 1 && x != Number(-1)) {
                return 0;
            }
            Number power = 1;
            for (auto bits = static_cast<std::uint64_t>(exponent); bits != 0; bits /= 2, x = productOf(x, x)) {
                power = bits % 2 == 1 ? productOf(power, x) : power;
            }
            return power;
        }
    });
}

} // namespace graphloupe::own
