#include "core/base/error.h"
#include "core/dialects/onnx/kernels/own/kernels.h"
#include "core/dialects/onnx/kernels/own/positions.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace graphloupe::own {
namespace {

using Reals = std::vector<double>;

template <typename Number>
Number total(const std::vector<Number>& lane) {
    return std::accumulate(lane.begin(), lane.end(), Number(), sumOf<Number>);
}

double average(const Reals& lane) {
    return total(lane) / static_cast<double>(lane.size());
}

double logSumExp(const Reals& lane) {
    const double largest = std::accumulate(lane.begin(), lane.end(), -HUGE_VAL, largerOf<double>);
    const auto add = [&](double sum, double x) { return sum + std::exp(x - largest); };
    return std::isfinite(largest) ? largest + std::log(std::accumulate(lane.begin(), lane.end(), 0.0, add)) : largest;
}

double norm(const Reals& lane, double p) {
    const auto add = [&](double sum, double x) { return sum + std::pow(std::abs(x), p); };
    return std::pow(std::accumulate(lane.begin(), lane.end(), 0.0, add), 1 / p);
}

/// What Max or Min gives for no elements at all.
template <typename Number>
Number extremeOfNothing(DType dtype, bool isMax) {
    if constexpr (std::is_floating_point_v<Number>) {
        return isMax ? -HUGE_VAL : HUGE_VAL;
    } else {
        const int bits = dtype == DType::Bool ? 1 : bitsPerElement(dtype) - (isSignedInteger(dtype) ? 1 : 0);
        const auto highest = static_cast<Number>(UINT64_MAX >> (64 - bits));
        return !isMax ? highest : isSignedInteger(dtype) ? ~highest : 0;
    }
}

template <typename Number>
Number reducedLane(std::string_view kind, std::vector<Number> lane, DType dtype) {
    if (kind == "Max" || kind == "Min") {
        return std::accumulate(lane.begin(), lane.end(), extremeOfNothing<Number>(dtype, kind == "Max"),
                               kind == "Max" ? largerOf<Number> : smallerOf<Number>);
    }
    if (kind == "Prod") {
        return std::accumulate(lane.begin(), lane.end(), Number(1), productOf<Number>);
    }
    if (kind == "L1" || kind == "SumSquare") {
        const bool squares = kind == "SumSquare";
        for (Number& x : lane) {
            x = productOf(x, squares ? x : x < 0 ? Number(-1) : Number(1));
        }
    }
    if (kind == "Mean" && (std::is_floating_point_v<Number> || !lane.empty())) {
        return total(lane) / static_cast<Number>(lane.size());
    }
    return total(lane);
}

template <typename Number, typename Reduce>
Tensor reducedLanes(const Tensor& x, const Sizes& axes, bool keepsAxes, DType dtype, Reduce reduceLane) {
    const Lanes lanes(x.sizes, axes);
    const std::vector<Number> numbers = numbersOf<Number>(x);
    std::vector<decltype(reduceLane(numbers))> results;
    for (const std::int64_t start : lanes.starts) {
        results.push_back(reduceLane(lanes.read(numbers, start)));
    }
    return tensorOf(dtype, lanes.reducedSizes(keepsAxes), results);
}

/// `change` rewrites one lane in place.
template <typename Number, typename Change>
Tensor changedLanes(const Tensor& x, const Sizes& axes, Change change) {
    const Lanes lanes(x.sizes, axes);
    std::vector<Number> numbers = numbersOf<Number>(x);
    for (std::size_t i = 0; i < lanes.starts.size() && !lanes.offsets.empty(); ++i) {
        std::vector<Number> lane = lanes.read(numbers, lanes.starts[i]);
        change(lane);
        lanes.write(numbers, lanes.starts[i], lane);
    }
    return tensorOf(x.dtype, x.sizes, numbers);
}

Sizes axesFrom(std::size_t first, const Tensor& x) {
    if (first > x.sizes.size()) {
        fail("its input must have at least {} axes, but has the shape {}", first, sizesText(x.sizes));
    }
    const Sizes all = counting(std::ssize(x.sizes));
    return {all.begin() + static_cast<std::ptrdiff_t>(first), all.end()};
}

Sizes softmaxAxes(const Operands& operands) {
    const std::int64_t axis = operands.integer("axis");
    return operands.opset < 13 ? axesFrom(axisOf(axis, operands[0].sizes.size()), operands[0]) : Sizes{axis};
}

/// The first NaN if there is one, and else the first of the largest or smallest elements.
template <typename Number>
std::int64_t placeOfExtreme(const std::vector<Number>& lane, bool isMax) {
    if (lane.empty()) {
        fail("the axis has no elements to choose from");
    }
    auto found = std::ranges::find_if(lane, [](Number x) { return std::isnan(x); });
    if (found == lane.end()) {
        found = isMax ? std::ranges::max_element(lane) : std::ranges::min_element(lane);
    }
    return found - lane.begin();
}

/// Subtracts the mean, and gives the variance.
double center(Reals& lane) {
    const double middle = average(lane);
    double squares = 0;
    for (double& x : lane) {
        x -= middle;
        squares += x * x;
    }
    return squares / static_cast<double>(lane.size());
}

} // namespace

Tensor reduce(const Operands& operands) {
    const Tensor& x = operands[0];
    const std::string kind = operands.node.op.substr(std::string_view("Reduce").size());
    Sizes axes = operands.list(1, "axes");
    if (axes.empty() && operands.integer("noop_with_empty_axes") == 0) {
        axes = axesFrom(0, x);
    }
    const bool keepsAxes = operands.integer("keepdims") != 0;
    if (kind == "L2" || kind.starts_with("Log")) {
        return reducedLanes<double>(x, axes, keepsAxes, x.dtype, [&](const Reals& lane) {
            return kind == "L2" ? norm(lane, 2) : kind == "LogSum" ? std::log(total(lane)) : logSumExp(lane);
        });
    }
    return withNumberType(x.dtype, [&]<typename Number>(Number) {
        return reducedLanes<Number>(x, axes, keepsAxes, x.dtype, [&](std::vector<Number> lane) {
            return reducedLane(kind, std::move(lane), x.dtype);
        });
    });
}

Tensor globalPool(const Operands& operands) {
    const Tensor& x = operands[0];
    const std::string& op = operands.node.op;
    const double p = operands.number("p");
    return reducedLanes<double>(x, axesFrom(2, x), true, x.dtype, [&](const Reals& lane) {
        return op == "GlobalLpPool" ? norm(lane, p)
                                    : reducedLane(op == "GlobalMaxPool" ? "Max" : "Mean", lane, x.dtype);
    });
}

Tensor argExtreme(const Operands& operands) {
    const bool takesLast = operands.integer("select_last_index") != 0;
    const bool isMax = operands.node.op == "ArgMax";
    return withNumberType(operands[0].dtype, [&]<typename Number>(Number) {
        const auto place = [&](std::vector<Number> lane) -> std::int64_t {
            if (!takesLast) {
                return placeOfExtreme(lane, isMax);
            }
            std::ranges::reverse(lane);
            return std::ssize(lane) - 1 - placeOfExtreme(lane, isMax);
        };
        return reducedLanes<Number>(operands[0], {operands.integer("axis")}, operands.integer("keepdims") != 0,
                                    DType::Int64, place);
    });
}

Results topK(const Operands& operands) {
    const Tensor& x = operands[0];
    const std::int64_t axis = operands.integer("axis");
    const std::int64_t k = operands.has(1) ? operands.scalar(1) : operands.integer("k");
    Sizes sizes = x.sizes;
    const std::int64_t length = std::exchange(sizes[axisOf(axis, sizes.size())], k);
    if (k < 0 || k > length) {
        fail("it cannot take {} of {} elements", k, length);
    }
    const bool takesLargest = operands.attribute("largest") != Datum::ofInt(0);
    const Lanes from(x.sizes, {axis});
    const Lanes to(sizes, {axis});
    Sizes indices(elementCount(sizes));
    Sizes positions(indices.size());
    withNumberType(x.dtype, [&]<typename Number>(Number) {
        const std::vector<Number> numbers = numbersOf<Number>(x);
        // A NaN counts as larger than any number.
        const auto isLess = [](Number a, Number b) { return a < b || (!std::isnan(a) && std::isnan(b)); };
        for (std::size_t i = 0; i < from.starts.size(); ++i) {
            const std::vector<Number> lane = from.read(numbers, from.starts[i]);
            Sizes order = counting(length);
            std::ranges::stable_sort(order, [&](std::int64_t a, std::int64_t b) {
                return takesLargest ? isLess(lane[b], lane[a]) : isLess(lane[a], lane[b]);
            });
            to.write(indices, to.starts[i], order);
            for (std::int64_t& index : order) {
                index = from.starts[i] + from.offsets[index];
            }
            to.write(positions, to.starts[i], order);
        }
    });
    return {picked(x, sizes, positions), tensorFromInts(DType::Int64, sizes, indices)};
}

Tensor hardmax(const Operands& operands) {
    return changedLanes<double>(operands[0], softmaxAxes(operands), [](Reals& lane) {
        const std::int64_t place = placeOfExtreme(lane, true);
        std::ranges::fill(lane, 0);
        lane[place] = 1;
    });
}

Tensor logSoftmax(const Operands& operands) {
    return changedLanes<double>(operands[0], softmaxAxes(operands), [](Reals& lane) {
        const double largest = lane[placeOfExtreme(lane, true)];
        std::ranges::transform(lane, lane.begin(), [&](double x) { return x - largest; });
        const double logarithm = logSumExp(lane);
        std::ranges::transform(lane, lane.begin(), [&](double x) { return x - logarithm; });
    });
}

Tensor cumulative(const Operands& operands) {
    const bool multiplies = operands.node.op == "CumProd";
    const bool exclusive = operands.integer("exclusive") != 0;
    const bool reverse = operands.integer("reverse") != 0;
    return withNumberType(operands[0].dtype, [&]<typename Number>(Number) {
        return changedLanes<Number>(operands[0], {operands.scalar(1)}, [&](std::vector<Number>& lane) {
            Number running = multiplies ? 1 : 0;
            for (std::size_t step = 0; step < lane.size(); ++step) {
                Number& x = lane[reverse ? lane.size() - 1 - step : step];
                const Number before = std::exchange(running, multiplies ? productOf(running, x) : sumOf(running, x));
                x = exclusive ? before : running;
            }
        });
    });
}

Tensor meanVarianceNormalization(const Operands& operands) {
    // That of the operator's function body.
    constexpr double epsilon = 1e-9;
    return changedLanes<double>(operands[0], operands.attribute("axes").asInts(), [](Reals& lane) {
        const double deviation = std::sqrt(center(lane)) + epsilon;
        std::ranges::transform(lane, lane.begin(), [&](double x) { return x / deviation; });
    });
}

Tensor instanceNormalization(const Operands& operands) {
    const Tensor& input = operands[0];
    const Sizes axes = axesFrom(2, input);
    const Reals scales = toDoubles(broadcastTo(operands[1], {input.sizes[1]}));
    const Reals biases = toDoubles(broadcastTo(operands[2], {input.sizes[1]}));
    const double epsilon = operands.number("epsilon");
    std::size_t plane = 0;
    return changedLanes<double>(input, axes, [&](Reals& lane) {
        const std::size_t channel = plane++ % scales.size();
        const double factor = scales[channel] / std::sqrt(center(lane) + epsilon);
        std::ranges::transform(lane, lane.begin(), [&](double x) { return x * factor + biases[channel]; });
    });
}

Tensor lrn(const Operands& operands) {
    const std::int64_t size = operands.integer("size");
    if (size < 1) {
        fail("its size must be positive");
    }
    const double weight = operands.number("alpha") / static_cast<double>(size);
    const double bias = operands.number("bias");
    const double beta = operands.number("beta");
    return changedLanes<double>(operands[0], {1}, [&](Reals& lane) {
        const Reals given = lane;
        for (std::int64_t channel = 0; channel < std::ssize(lane); ++channel) {
            const auto first = given.begin() + std::max<std::int64_t>(0, channel - (size - 1) / 2);
            const auto last = given.begin() + std::min<std::int64_t>(std::ssize(lane), channel + size / 2 + 1);
            lane[channel] /= std::pow(bias + weight * std::inner_product(first, last, first, 0.0), beta);
        }
    });
}

Tensor gemm(const Operands& operands) {
    const Tensor& a = operands[0];
    const Tensor& b = operands[1];
    const Lanes rows(a.sizes, {operands.integer("transA") != 0 ? 0 : 1});
    const Lanes columns(b.sizes, {operands.integer("transB") != 0 ? 1 : 0});
    if (a.sizes.size() != 2 || b.sizes.size() != 2 || rows.offsets.size() != columns.offsets.size()) {
        fail("matrices of the shapes {} and {} cannot be multiplied", sizesText(a.sizes), sizesText(b.sizes));
    }
    const Sizes sizes{std::ssize(rows.starts), std::ssize(columns.starts)};
    const double alpha = operands.number("alpha");
    const double beta = operands.number("beta");
    return withNumberType(a.dtype, [&]<typename Number>(Number) {
        const auto scaled = [](Number x, double factor) {
            return factor == 1 ? x : static_cast<Number>(static_cast<double>(x) * factor);
        };
        const std::vector<Number> left = numbersOf<Number>(a);
        const std::vector<Number> right = numbersOf<Number>(b);
        std::vector<Number> result = operands.has(2) ? numbersOf<Number>(broadcastTo(operands[2], sizes))
                                                     : std::vector<Number>(elementCount(sizes));
        auto element = result.begin();
        for (const std::int64_t row : rows.starts) {
            for (const std::int64_t column : columns.starts) {
                Number sum = 0;
                for (std::size_t k = 0; k < rows.offsets.size(); ++k) {
                    sum = sumOf(sum, productOf(left[row + rows.offsets[k]], right[column + columns.offsets[k]]));
                }
                *element = sumOf(scaled(sum, alpha), scaled(*element, beta));
                ++element;
            }
        }
        return tensorOf(a.dtype, sizes, result);
    });
}

} // namespace graphloupe::own
