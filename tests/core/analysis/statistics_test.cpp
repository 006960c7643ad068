#include "core/analysis/statistics.h"
#include "core/ir/elements.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>

#include <numeric>

using namespace graphloupe;
using Catch::Matchers::WithinRel;

namespace {

constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

Tensor vectorOf(DType dtype, const std::vector<double>& numbers) {
    return tensorFromDoubles(dtype, {std::ssize(numbers)}, numbers);
}

} // namespace

TEST_CASE("statistics of a ramp follow the formula at every length", "[tensors]") {
    const DType dtype = GENERATE(DType::Float32, DType::Float64, DType::Int32);
    const int count = GENERATE(4, 15, 16, 17, 4095, 4097, 20'000);
    std::vector<double> numbers(count);
    std::iota(numbers.begin(), numbers.end(), -3);
    const Statistics statistics = computeStatistics(vectorOf(dtype, numbers));
    CHECK(statistics.count == count);
    CHECK(statistics.finiteCount == count);
    CHECK(statistics.min == -3);
    CHECK(statistics.max == count - 4);
    CHECK(statistics.zeroCount == 1);
    CHECK_THAT(statistics.mean, WithinRel((count - 7) / 2.0, 1e-6));
}

TEST_CASE("NaN and infinities are counted, placed and left out of the range", "[tensors]") {
    const DType dtype =
        GENERATE(DType::Float32, DType::Float64, DType::Float16, DType::BFloat16, DType::Float8E5M2, DType::Complex64);
    std::vector<double> numbers(10'001, 2);
    CHECK_FALSE(hasNonFinite(vectorOf(dtype, numbers)));
    numbers.back() = notANumber;
    CHECK(hasNonFinite(vectorOf(dtype, numbers)));
    numbers[5000] = notANumber;
    numbers[4096] = -infinity;
    numbers[4100] = infinity;
    const Statistics statistics = computeStatistics(vectorOf(dtype, numbers));
    CHECK(statistics.nanCount == 2);
    CHECK(statistics.infCount == 2);
    CHECK(statistics.firstNan == 5000);
    CHECK(statistics.firstInf == 4096);
    CHECK(statistics.max == 2);
    CHECK_THAT(statistics.mean, WithinRel(2.0));
}

TEST_CASE("numbers whose sum overflows are still finite", "[tensors]") {
    const auto [dtype, large] = GENERATE(std::pair(DType::Float32, 3e38), std::pair(DType::Float64, 1e308));
    const Statistics statistics = computeStatistics(filledTensor(dtype, {9000}, large));
    CHECK(statistics.infCount == 0);
    CHECK_THAT(statistics.mean, WithinRel(large, 1e-6));
}

TEST_CASE("a container's statistics are those of its items in a row", "[tensors]") {
    const Datum tuple = Datum::ofTuple(
        {Datum::ofInt(7), Datum(), Datum::ofList({Datum::ofTensor(vectorOf(DType::Float32, {1, notANumber}))})});
    const Statistics statistics = computeStatistics(tuple);
    CHECK(statistics.count == 3);
    CHECK(statistics.firstNan == 2);
    CHECK(statistics.mean == 4);
    CHECK(hasNonFinite(tuple));
}
