#include "core/formats/save.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "tests/core/formats/paste/reading.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

using namespace graphloupe;
using namespace graphloupe::test;

namespace {

using Lines = std::vector<std::string>;

Model constantGraph(std::string_view type, std::string_view literal) {
    return readDump(fmt::format("graph():\n  %c : {} = prim::Constant[value={}]()\n  return (%c)\n", type, literal));
}

} // namespace

TEST_CASE("TorchScript types of every generation are read", "[text][torchscript]") {
    const auto [written, meant] = GENERATE(table<std::string, std::string>({
        {"Tensor", "tensor"},
        {"Dynamic", "tensor"},
        {"Float()", "float32[]"},
        {"Long(device=cpu)", "int64[]"},
        {"FloatTensor", "float32"},
        {"Tensor(requires_grad=0)", "tensor"},
        {"Double(3!, 20)", "float64[3,20]"},
        {"Float(1:3, 3:1)", "float32[1,3]"},
        {"Float(SS(-2), 4)", "float32[SS(-2),4]"},
        {"Half(*, 2, strides=[2, 1], requires_grad=0, device=cuda:0)", "float16[?,2]"},
        {"int[]?", "optional<list<int>>"},
        {"Tensor?[]", "list<optional<tensor>>"},
        {"(Tensor)", "tuple<tensor>"},
        {"NamedTuple(a : int, b : Float(2))", "tuple<int, float32[2]>"},
        {"Dict(str, int[])", "dict<string, list<int>>"},
        {"Future[Tensor]", "Future[Tensor]"},
        {"__torch__.a.___torch_mangle_1.B", "__torch__.a.___torch_mangle_1.B"},
    }));
    const Model model = readDump(fmt::format("graph(%x : {}):\n  return (%x)\n", written));
    CHECK(typeText(valueNamed(model, "x").type) == meant);
    CHECK(valueNamed(model, "x").type.spelling == written);
}

TEST_CASE("a TorchScript constant means what its result's type says", "[text][torchscript]") {
    const auto [type, literal, meant] = GENERATE(table<std::string, std::string, Datum>({
        {"bool", "1", Datum::ofBool(true)},
        {"float", "2", Datum::ofFloat(2)},
        {"float?", "-0.", Datum::ofFloat(-0.0)},
        {"float", "-inf", Datum::ofFloat(-HUGE_VAL)},
        {"int", "-9223372036854775808", Datum::ofInt(INT64_MIN)},
        {"str", R"("a\"]#\303\251\n")", Datum::ofString("a\"]#é\n")},
        {"Device", R"(torch.device("cpu"))", Datum::ofString("cpu")},
        {"float[]", "[1, 2.5]", Datum::ofFloats(std::array{1.0, 2.5})},
        {"int[]", "annotate(List[int], [])", Datum::ofInts({})},
        {"(int, bool)", "(1, True)", Datum::ofTuple({Datum::ofInt(1), Datum::ofBool(true)})},
        {"Dict(str, int)", R"({"a": 1})", Datum::ofDict({Datum::ofString("a")}, {Datum::ofInt(1)})},
        {"Double()", "{2}", Datum::ofTensor(filledTensor(DType::Float64, {}, 2))},
        {"ComplexFloat()", "{(2,0)}", Datum::ofTensor(filledTensor(DType::Complex64, {}, 2))},
        {"complex", "1e-05-2.j",
         Datum::ofObject("complex", {Datum::ofString("real"), Datum::ofString("imag")},
                         {Datum::ofFloat(1e-5), Datum::ofFloat(-2)})},
        {"Long(1)", "{-3}", Datum::ofTensor(filledTensor(DType::Int64, {1}, -3))},
        {"Tensor", " 1  1 [ Variable[CPUIntType]{2} ]", Datum::ofTensor(filledTensor(DType::Int32, {2}, 1))},
        {"Tensor", "[ CPULongType{0} ]", Datum::ofTensor(filledTensor(DType::Int64, {0}, 0))},
        {"Tensor", "(1,.,.) =   0.5 *  1  2  (2,.,.) =    3  4 [ CPUFloatType{2,1,2} ]",
         Datum::ofTensor(tensorFromDoubles(DType::Float32, {2, 1, 2}, std::array{0.5, 1.0, 3.0, 4.0}))},
    }));
    INFO(literal);
    const Model model = constantGraph(type, literal);
    CHECK(constantNamed(model, "c") == meant);
    CHECK(constantNamed(savedAndOpened(model), "c") == meant);
}

TEST_CASE("a tensor that TorchScript does not print is a placeholder of the result's type", "[text][torchscript]") {
    const Tensor tensor = constantNamed(constantGraph("Half(4, 5)", "<Tensor>"), "c").tensor();
    CHECK(tensor.isMissing());
    CHECK(typeText(tensor.type()) == "float16[4,5]");
}

TEST_CASE("trailers are bound depth first, and have names of their own", "[text][torchscript]") {
    const Model model = readDump(R"(graph(%x : Tensor) {
  %a : Tensor = prim::Group_0(%x)
  %b : Tensor = prim::Group_1[device=1](%a)
  return (%b);
}
with prim::Group_0 = graph(%x : Tensor
      %y : Tensor) {
  %inner : Tensor = prim::Group_0(%x)
  return (%inner);
}
with prim::Group_0 = graph(%x : Tensor) {
  %deepest : Tensor = aten::neg(%x)
  return (%deepest);
}
with prim::Group_1 = graph(%x : Tensor) {
  %second : Tensor = aten::abs(%x)
  return (%second);
})");
    const auto ownerOf = [&](std::string_view name) {
        return nodeLabel(model, model[nodeNamed(model, name).graph].owner);
    };
    CHECK(ownerOf("inner") == "a");
    CHECK(ownerOf("deepest") == "inner");
    CHECK(ownerOf("second") == "b");
    CHECK(nodeNamed(model, "b").op == "prim::Group");
    CHECK(valueNamed(model, "x").uses.size() == 1);
    checkSameGraphs(savedAndOpened(model), model);
}

TEST_CASE("a verbose ONNX export gives node names, floats and an opset that fits", "[text][torchscript]") {
    const Model model = readDump(R"(Exported graph: graph(%x : Float(2)):
  %/a/Elu_output_0 : Float(2) = onnx::Elu[alpha=1, onnx_name="/a/Elu"](%x), scope: Net::/Elu::a # net.py:1:0
  %onnx::Y_2 : Float(1, 2) = onnx::Unsqueeze[axes=[0]](%/a/Elu_output_0)
  %z : Tensor = ^Custom[inplace=0](3, ")x")(%onnx::Y_2)
  return (%z))");
    const Node& elu = nodeNamed(model, "/a/Elu");
    CHECK(*elu.attribute("alpha") == Datum::ofFloat(1));
    CHECK(elu.scope == "Net::/Elu::a");
    CHECK(elu.origin == "net.py:1:0");
    CHECK(model.opsets == std::vector<Opset>{{"", 12}});
    CHECK(model.dumps == Lines{"Exported graph"});
    CHECK(model[nodeNamed(model, "z").inputs.at(0)].name == "onnx::Y_2");
    checkSameGraphs(savedAndOpened(model), model);
}

TEST_CASE("an unreadable TorchScript statement is reported in its place, and the rest opens", "[text][torchscript]") {
    const Model model = readDump(R"(graph(%x : Tensor):
  %a : Tensor = aten::neg(%x
  %b : Tensor = prim::If(%x) oops
    block0():
      %c : Tensor = aten::abs(%a)
      -> (%c)
  %d : Tensor = aten::exp(%b)
  return (%d))");
    REQUIRE(model.diagnostics.size() == 3);
    CHECK(problemsOf(model)[0].starts_with("2:29: cannot read this statement: expected ',' or ')'"));
    CHECK(problemsOf(model)[1].starts_with("3:30: cannot read"));
    CHECK(nodeNamed(model, "d").graph == model.entry);
    CHECK(nodeNamed(model, "c").graph != model.entry);
    CHECK(valueNamed(model, "a").role == Value::Role::Undefined);
    CHECK(lossesOnSave(model, model.format) ==
          Lines{"Statements that could not be read are left out: line 2, line 3."});
}

TEST_CASE("TorchScript that is nested without end is reported, and does not overflow the stack",
          "[text][torchscript]") {
    std::string text = "graph(%x : bool):\n";
    for (int depth = 0; depth < 2000; ++depth) {
        text += " = prim::If(%x)\nblock0():\n";
    }
    CHECK(!problemsOf(readDump(text)).empty());
    CHECK_THROWS_WITH(constantGraph(std::string(50000, '('), "1"),
                      Catch::Matchers::ContainsSubstring("nested more than"));
}

TEST_CASE("edits to TorchScript survive a save, and what cannot is told", "[text][torchscript]") {
    Model model = readDump("graph(%x : Float(2, 3), %w : Tensor):\n  %y : Tensor = aten::mul(%x, %w)\n  return (%y)\n");
    const Tensor weight = tensorFromDoubles(DType::Float32, {12}, std::vector(12, 0.1));
    const ValueId w = findValue(model, "w");
    model.undefine(w);
    model.defineAsConstant(w, model.entry, Datum::ofTensor(weight));
    const NodeId added = model.addNode(model.entry, {.op = "aten::relu", .inputs = {findValue(model, "x")}});
    model.setInput(findNode(model, "y"), 0, model.addResult(added, "a b"));
    model.edit(findValue(model, "x")).type = Type::tensor(DType::Float16, Shape{{.symbol = "batch"}, {3}});

    CHECK(lossesOnSave(model, model.format) ==
          Lines{"Named dimensions become unknown ones: batch of x.",
                "Names that repeat, or that the format does not allow, are changed: a b to a_b."});
    const Model saved = savedAndOpened(model);
    CHECK(problemsOf(saved).empty());
    CHECK(sameTensor(constantNamed(saved, "w").tensor(), weight));
    CHECK(typeText(valueNamed(saved, "x").type) == "float16[?,3]");
    CHECK(saved[saved.entry].nodes == executionOrder(saved, saved.entry).sorted);
    CHECK(nodeNamed(saved, "y").inputs[0] == findValue(saved, "a_b"));
}

TEST_CASE("an MKLDNN constant gives its elements", "[text][torchscript]") {
    const Model model =
        readDump("graph():\n  %b : Tensor = prim::ConstantMKLDNNTensor[value=MKLDNN Tensor:  1  2\n 3  4 "
                 "[ MkldnnCPUFloatType{2,2} ]]()\n  return (%b)\n");
    CHECK(problemsOf(model).empty());
    CHECK(*nodeNamed(model, "b").attribute("value") ==
          Datum::ofTensor(tensorFromDoubles(DType::Float32, {2, 2}, std::vector<double>{1, 2, 3, 4})));
}
