#include "core/catalog/worker/worker_catalog.h"
#include "core/dialects/onnx/dialect.h"
#include "core/dialects/onnx/kernels/operator_kernel.h"
#include "core/ir/elements.h"
#include "core/run/engine.h"
#include "tests/core/run/models.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <random>

namespace graphloupe::test {
namespace {

/// Operands that mostly fit their operator, and sometimes just do not.
class OperandDraw {
public:
    std::vector<Tensor> forOperator(std::string_view op) {
        const Sizes sizes = numbers(3, 0, 6);
        if (op == "Slice") {
            std::vector operands{data(sizes), vectorOf(numbers(1, -7, 3)),
                                 vectorOf({between(0, 3) ? between(-3, 7) : INT64_MAX}), vectorOf(numbers(1, -4, 3)),
                                 vectorOf({between(0, 5) ? 1 : 2})};
            return operands;
        }
        if (op == "Expand") {
            return {data(withSomeReplaced(sizes, 1)), vectorOf(withSomeReplaced(sizes, between(0, 3) ? 1 : 2))};
        }
        if (op == "Concat") {
            return {data(sizes), data({sizes[0], between(0, 3), sizes[2] + (between(0, 9) == 0)})};
        }
        if (op == "Transpose" || op == "ConstantOfShape") {
            return {op == "Transpose" ? data(sizes) : vectorOf(numbers(between(0, 2), -1, 5))};
        }
        std::vector operands{integers(DType::Int64), integers(DType::Int64)};
        if (op == "Where") {
            operands.insert(operands.begin(), integers(DType::Bool));
        }
        return operands;
    }

private:
    std::int64_t between(std::int64_t low, std::int64_t high) {
        return low + std::int64_t(random_() % (high - low + 1));
    }

    Sizes numbers(std::int64_t count, std::int64_t low, std::int64_t high) {
        Sizes drawn(count);
        std::ranges::generate(drawn, [&] { return between(low, high); });
        return drawn;
    }

    Sizes withSomeReplaced(Sizes sizes, std::int64_t size) {
        std::ranges::replace_if(sizes, [&](std::int64_t) { return between(0, 2) == 0; }, size);
        return sizes;
    }

    static Tensor vectorOf(const Sizes& numbers) {
        return tensorFromInts(DType::Int64, {std::ssize(numbers)}, numbers);
    }

    Tensor data(const Sizes& sizes) {
        const DType dtype = std::array{DType::Float32, DType::Int64, DType::Float16}[sizes[0] % 3];
        return tensorFromInts(dtype, sizes, numbers(elementCount(sizes), -999, 999));
    }

    /// Never 0 as int64, since ONNX Runtime dies of that divisor.
    Tensor integers(DType dtype) {
        const Sizes sizes = std::array{Sizes{}, Sizes{1}, Sizes{3}, Sizes{3}, Sizes{2}, Sizes{1, 3}}[between(0, 5)];
        Sizes elements = numbers(elementCount(sizes), 0, dtype == DType::Bool ? 1 : 5);
        for (std::int64_t& element : elements) {
            element = dtype == DType::Bool ? element : std::array<std::int64_t, 6>{1, 2, 7, 30, -4, INT64_MAX}[element];
        }
        return tensorFromInts(dtype, sizes, elements);
    }

    std::mt19937 random_{1};
};

/// None where it refuses.
Datum resultOf(Kernel& kernel, const RunValues& inputs) {
    try {
        return std::get<RunValues>(kernel.run({inputs}))[0].datum;
    } catch (const Error&) {
        return {};
    }
}

} // namespace

TEST_CASE("a shortcut gives what ONNX Runtime gives, and refuses what it refuses", "[run]") {
    const std::string call = GENERATE(
        "Add(a, b)", "Sub(a, b)", "Mul(a, b)", "Div(a, b)", "Equal(a, b)", "Where(a, b, c)",
        "ConstantOfShape <value = int64[1] {-3}> (a)", "Slice(a, b, c, d, e)", "Slice(a, b, c)", "Expand(a, b)",
        "Concat <axis = -2> (a, b)", "Transpose <perm = [1, 0, 2]> (a)", "Transpose <perm = [2, 0, 1]> (a)");
    const Snapshot model = modelFromSyntax("g (a, b, c, d, e) => (y) { y = " + call + " }");
    const Node& node = (*model)[findNode(*model, "y")];
    Engine engine(makeProvider, {.threads = 1});
    SessionCache sessions;
    const std::shared_ptr<Kernel> general = operatorKernel(engine, sessions, *model, node, 18);
    const std::shared_ptr<Kernel> kernel = engine.provider(onnxDialect()).prepare(*model, node);
    OperandDraw draw;
    int shortcuts = 0;
    for (int trial = 0; trial < 300; ++trial) {
        RunValues inputs;
        for (const Tensor& operand : draw.forOperator(node.op)) {
            inputs.push_back({Datum::ofTensor(operand)});
        }
        inputs.resize(node.inputs.size());
        const Datum result = resultOf(*kernel, inputs);
        INFO(call << ", trial " << trial);
        REQUIRE(result == resultOf(*general, inputs));
        shortcuts += !result.isNone() && kernel->name == "the interpreter";
    }
    CHECK(shortcuts > 5);
}

} // namespace graphloupe::test
