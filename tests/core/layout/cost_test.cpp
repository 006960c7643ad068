#include "core/analysis/cost.h"
#include "core/ir/dialect.h"
#include "tests/support/sketch.h"

#include <catch2/catch_test_macros.hpp>

using namespace graphloupe;

TEST_CASE("Cost counts each weight once, and multiply-adds by the formula", "[layout][cost]") {
    test::Sketch sketch;
    const ValueId kernel = sketch.weight("kernel", {6, 2, 3, 3});
    const ValueId conv = sketch.node("Conv", {sketch.input("x", {5, 4, 10, 10}), kernel});
    sketch.model.edit(sketch.producer(conv)).setAttribute("group", Datum::ofInt(2));
    const ValueId shared = sketch.weight("shared", {8, 8});
    const ValueId once = sketch.node("MatMul", {conv, shared});
    const Snapshot model = sketch.finish(sketch.node("MatMul", {once, sketch.node("Identity", {shared})}));

    const std::vector<NodeId>& nodes = (*model)[model->entry].nodes;
    const Cost cost = costOf(*model, inferShapes(*model), nodes);
    CHECK(cost.parameters == 6 * 2 * 3 * 3 + 8 * 8);
    CHECK(cost.bytes == 4 * cost.parameters);
    CHECK(cost.multiplyAdds == 5 * 6 * 8 * 8 * (2 * 3 * 3 + 8 + 8));
    CHECK_FALSE(cost.symbolic);

    const std::vector<OperatorCost> operators = costByOperator(*model, inferShapes(*model), nodes);
    CHECK(operators.front().op == "MatMul");
    CHECK(operators.front().count == 2);
    CHECK(costOf(*model, {}, nodes).uncounted == 3);
}

TEST_CASE("A symbolic dimension counts as 1, and is owned up to", "[layout][cost]") {
    test::Sketch sketch;
    const ValueId x =
        sketch.model.addInput(sketch.graph, "x", Type::tensor(DType::Float32, Shape{{-1, "batch"}, {16}}));
    const Snapshot model = sketch.finish(sketch.node("Gemm", {x, sketch.weight("w", {16, 4})}));
    const Cost cost = costOf(*model, inferShapes(*model), (*model)[model->entry].nodes);
    CHECK(cost.multiplyAdds == 16 * 4);
    CHECK(cost.symbolic);
}

TEST_CASE("Operators have the same kind in every dialect", "[layout]") {
    const auto kindOf = [](std::string_view format, const char* op) {
        return formatInfo(formatNamed(format)).dialect->traitsOf({.op = op}).kind;
    };
    CHECK(kindOf("onnx", "Conv") == OperatorKind::Layer);
    CHECK(kindOf("onnx", "Relu") == OperatorKind::Activation);
    CHECK(kindOf("onnx", "Frobnicate") == OperatorKind::Other);
    CHECK(kindOf("torchscript-text", "aten::_convolution") == OperatorKind::Layer);
    CHECK(kindOf("torchscript-text", "aten::relu_") == OperatorKind::Activation);
    CHECK(kindOf("torchscript-text", "onnx::Gemm") == OperatorKind::Layer);
    CHECK(kindOf("torch-mlir", "torch.aten.conv2d.padding") == OperatorKind::Layer);
    CHECK(kindOf("torch-mlir", "torch.aten._softmax") == OperatorKind::Activation);
    CHECK(kindOf("torch-mlir", "onnx.Gemm") == OperatorKind::Layer);
    CHECK(kindOf("torch-mlir", "torch.prims.convert_element_type") == OperatorKind::Movement);
    CHECK(kindOf("mindir", "Conv2D") == OperatorKind::Layer);
    CHECK(kindOf("mindir", "PrimFunc_GeLU") == OperatorKind::Activation);
}
