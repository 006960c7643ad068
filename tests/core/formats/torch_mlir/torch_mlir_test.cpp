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
using Catch::Matchers::ContainsSubstring;

namespace {

using Lines = std::vector<std::string>;

Datum tensorOf(DType dtype, Sizes sizes, const std::vector<double>& numbers) {
    return Datum::ofTensor(tensorFromDoubles(dtype, std::move(sizes), numbers));
}

/// Reads a dump that must be free of problems, and be the same after a save.
Model readWhole(std::string_view text) {
    Model model = readDump(text);
    CHECK(problemsOf(model) == Lines());
    const Model saved = savedAndOpened(model);
    INFO(*saved.sourceText);
    CHECK(problemsOf(saved) == Lines());
    checkSameGraphs(saved, model);
    return model;
}

} // namespace

TEST_CASE("MLIR types are read", "[text][mlir]") {
    const auto [written, meant] = GENERATE(table<std::string, std::string>({
        {"!torch.vtensor", "tensor"},
        {"!torch.tensor<*,si32>", "int32"},
        {"!torch.vtensor<[],i1>", "bool[]"},
        {"!torch.vtensor<[?,2],unk>", "tensor[?,2]"},
        {"!torch.vtensor<[4],complex<f32>>", "complex64[4]"},
        {"!torch.vtensor<[4],f32,#CSR>", "float32[4]"},
        {"!torch.list<!torch.int>", "list<int>"},
        {"!torch.tuple<tensor, optional<str>>", "tuple<tensor, optional<string>>"},
        {"tensor<0x3xf32>", "float32[0,3]"},
        {"tensor<*xbf16>", "bfloat16"},
        {"index", "int"},
        {"!torch.nn.Module<\"a>b\">", "!torch.nn.Module<\"a>b\">"},
    }));
    CHECK(typeText(valueNamed(readWhole(fmt::format("func.func @f(%x: {}) {{\n  return\n}}", written)), "x").type) ==
          meant);
}

TEST_CASE("MLIR literals are read exactly", "[text][mlir]") {
    const auto literal = [](std::string_view text) {
        return fmt::format("torch.vtensor.literal({}) : !torch.vtensor", text);
    };
    const auto [statement, meant] = GENERATE_REF(table<std::string, Datum>({
        {"torch.constant.int -3", Datum::ofInt(-3)},
        {"torch.constant.float 0xFFF0000000000000", Datum::ofFloat(-HUGE_VAL)},
        {"torch.constant.float 9.9999999999999995E-7", Datum::ofFloat(1e-6)},
        {"torch.constant.bool false", Datum::ofBool(false)},
        {"torch.constant.none", Datum()},
        {R"(torch.constant.str "a\22b\\ // c")", Datum::ofString("a\"b\\ // c")},
        {R"("torch.constant.int"() <{value = 7 : i64}> : () -> !torch.int)", Datum::ofInt(7)},
        {"arith.constant 0x7F800000 : f32", Datum::ofFloat(HUGE_VAL)},
        {literal("dense<[[1, -2], [3, 4]]> : tensor<2x2xsi8>"), tensorOf(DType::Int8, {2, 2}, {1, -2, 3, 4})},
        {literal("dense<1.500000e+00> : tensor<3xf16>"), tensorOf(DType::Float16, {3}, {1.5, 1.5, 1.5})},
        {literal("dense<[0xFF800000, 0.1]> : tensor<2xf32>"), tensorOf(DType::Float32, {2}, {-HUGE_VAL, 0.1})},
        {literal("dense<\"0x0000803F00000040\"> : tensor<2xf32>"), tensorOf(DType::Float32, {2}, {1, 2})},
        {literal("dense<[true, false]> : tensor<2xi1>"), tensorOf(DType::Bool, {2}, {1, 0})},
        {literal("dense<\"0x05\"> : tensor<3xi1>"), tensorOf(DType::Bool, {3}, {1, 0, 1})},
        {literal("dense<\"0x0F0203\"> : tensor<3xsi4>"), tensorOf(DType::Int4, {3}, {-1, 2, 3})},
        {literal("dense<(2.0,0.0)> : tensor<2xcomplex<f32>>"), tensorOf(DType::Complex64, {2}, {2, 2})},
        {literal("dense<> : tensor<0xf32>"), tensorOf(DType::Float32, {0}, {})},
        {literal("dense_resource<w.1> : tensor<1xf32>"), tensorOf(DType::Float32, {1}, {2})},
    }));
    INFO(statement);
    const Model model =
        readWhole(fmt::format("func.func @f() {{\n  %c = {}\n  return\n}}\n{{-#\n dialect_resources: {{\n"
                              " builtin: {{\n w.1: \"0x0400000000000040\"\n }}\n }}\n#-}}\n",
                              statement));
    CHECK(constantNamed(model, "c") == meant);
}

TEST_CASE("weights that MLIR leaves out are placeholders with their type", "[text][mlir]") {
    const std::string literal =
        GENERATE("dense_resource<__elided__>", "dense_resource<cut_off>",
                 R"(opaque<"elided_large_const", "0xDEADBEEF">)", R"(#stream.parameter.named<"model"::"w">)");
    const Model model = readWhole(fmt::format("util.global private @w = {} : tensor<2x3xf16>\nfunc.func @f() {{\n"
                                              "  %w = util.global.load @w : tensor<2x3xf16>\n  return\n}}",
                                              literal));
    CHECK(constantNamed(model, "w").tensor().isMissing());
    CHECK(typeText(constantNamed(model, "w").type()) == "float16[2,3]");
    CHECK_THAT(*savedAndOpened(model).sourceText, ContainsSubstring("@w = " + literal));
}

TEST_CASE("MLIR in generic form is the same graph as in custom form", "[text][mlir]") {
    const Model custom = readWhole(R"(#loc1 = loc("net.py":7:2)
func.func @f(%n: !torch.int, %go: !torch.bool) -> !torch.int {
  %0:2 = torch.prim.Loop %n, %go, init(%n, %n) {
  ^bb0(%i: !torch.int, %a: !torch.int, %b: !torch.int):
    %c = torch.operator "onnx.Add"(%a, %i) {torch.onnx.axis = 1 : si64} : (!torch.int, !torch.int) -> !torch.int loc(#loc2)
    torch.prim.Loop.condition %go, iter(%c, %a : !torch.int, !torch.int)
  } : (!torch.int, !torch.bool, !torch.int, !torch.int) -> (!torch.int, !torch.int)
  return %0#1 : !torch.int
}
#loc2 = loc(callsite("add"(#loc1) at "main.py":1:1)))");
    const Model generic = readWhole(R"("builtin.module"() ({
  "func.func"() <{function_type = (!torch.int, !torch.bool) -> !torch.int, sym_name = "f"}> ({
  ^bb0(%n: !torch.int loc(unknown), %go: !torch.bool):
    %0:2 = "torch.prim.Loop"(%n, %go, %n, %n) ({
    ^bb0(%i: !torch.int, %a: !torch.int, %b: !torch.int):
      %c = "torch.operator"(%a, %i) <{name = "onnx.Add"}> {torch.onnx.axis = 1 : si64} : (!torch.int, !torch.int) -> !torch.int loc("net.py":7:2)
      "torch.prim.Loop.condition"(%go, %c, %a) : (!torch.bool, !torch.int, !torch.int) -> ()
    }) : (!torch.int, !torch.bool, !torch.int, !torch.int) -> (!torch.int, !torch.int)
    "func.return"(%0#1) : (!torch.int) -> ()
  }) : () -> ()
}) {torch.debug_module_name = "Net"} : () -> ())");
    checkSameGraphs(generic, custom);
    const Node& add = nodeNamed(custom, "c");
    CHECK(add.op == "onnx.Add");
    CHECK(*add.attribute("axis") == Datum::ofInt(1));
    CHECK(add.origin == "net.py:7:2");
    CHECK(custom[add.graph].inputs.size() == 3);
    CHECK(custom[custom[add.graph].outputs.at(0)].name == "go");
}

TEST_CASE("operations of other dialects are plain nodes that keep their syntax", "[text][mlir]") {
    const Model model = readWhole(R"(func.func @f(%t: tensor<4xf32>, %n: index) -> f32 {
  %zero = arith.constant 0.0 : f32
  %sum = scf.for %i = %n to %n step %n iter_args(%acc = %zero) -> (f32) {
    %e = tensor.extract %t[%i] : tensor<4xf32>
    %less = arith.cmpf olt, %e, %acc : f32
    %next = arith.select %less, %e, %acc : f32
    scf.yield %next : f32
  }
  %m = linalg.map ins(%t : tensor<4xf32>)
         outs(%t : tensor<4xf32>) (%in: f32) {
    linalg.yield %in : f32
  }
  cf.br ^bb1(%sum : f32)
^bb1(%r: f32):
  return %r : f32
})");
    CHECK(nodeNamed(model, "sum").inputs.size() == 4);
    CHECK(valueNamed(model, "acc").role == Value::Role::Input);
    CHECK(valueNamed(model, "in").role == Value::Role::Input);
    CHECK(typeText(valueNamed(model, "e").type) == "float");
    CHECK(typeText(valueNamed(model, "less").type) == "bool");
    const std::string text = *savedAndOpened(model).sourceText;
    CHECK_THAT(text, ContainsSubstring("%less = arith.cmpf olt, %e, %acc : f32\n"));
    CHECK_THAT(text, ContainsSubstring("scf.for %i = %n to %n step %n iter_args(%acc = %zero) -> (f32) {\n"));
}

TEST_CASE("an imported module's object is the default of its methods' first input", "[text][mlir]") {
    const Model model = readWhole(R"(module {
  func.func private @Net.scale(%self: !torch.nn.Module<"Net">) -> !torch.int {
    %k = torch.prim.GetAttr %self["k"] : !torch.nn.Module<"Net"> -> !torch.int
    return %k : !torch.int
  }
  func.func private @Net.forward(%self: !torch.nn.Module<"Net">) -> !torch.int {
    %y = torch.prim.CallMethod %self["scale"] () : !torch.nn.Module<"Net">, () -> !torch.int
    return %y : !torch.int
  }
  torch.class_type @Net {
    torch.attr private "k" : !torch.int
    torch.method "scale", @Net.scale
  }
  %int3 = torch.constant.int 3
  %0 = torch.nn_module {
    torch.slot "k", %int3 : !torch.int
  } : !torch.nn.Module<"Net">
})");
    CHECK(model[model.entry].name == "Net.forward");
    CHECK(nodeNamed(model, "y").callee == findGraph(model, "Net.scale"));
    CHECK(typeText(valueNamed(model, "y").type) == "int");
    CHECK(valueNamed(model, "self").constant == Datum::ofObject("Net", {Datum::ofString("k")}, {Datum::ofInt(3)}));
}

TEST_CASE("an unreadable MLIR statement is reported in its place, and the rest opens", "[text][mlir]") {
    const Model model = readDump(R"(func.func @f(%x: !torch.bool) {
  %a = torch.aten.neg %x : !torch.vtensor<[2,oops],f32> -> !torch.vtensor
  %b = torch.prim.If %x -> (!torch.list<>) {
    %c = torch.constant.int 1
  } else {
  }
  %w = torch.vtensor.literal(dense<[1, 2]> : tensor<3xsi64>) : !torch.vtensor
  not a statement
  %d = torch.constant.int 2
  return
})");
    REQUIRE(model.diagnostics.size() == 4);
    CHECK(problemsOf(model)[0].starts_with("2:46: cannot read this statement: expected a dimension"));
    CHECK_THAT(problemsOf(model)[2], ContainsSubstring("a tensor of shape 3 has 2 elements"));
    CHECK(nodeNamed(model, "c").graph != model.entry);
    CHECK(nodeNamed(model, "d").graph == model.entry);
}

TEST_CASE("MLIR that is nested without end is reported, and does not overflow the stack", "[text][mlir]") {
    std::string text = "func.func @f() {\n";
    for (int depth = 0; depth < 20000; ++depth) {
        text += "a.b {\n";
    }
    CHECK_THAT(problemsOf(readDump(text)).at(0), ContainsSubstring("nested more than"));
}

TEST_CASE("edits to MLIR survive a save, and what cannot is told", "[text][mlir]") {
    Model model = readDump(R"(util.global private @w {noinline} = dense<1> : tensor<2xi32>
func.func @f(%x: !torch.tensor<[2],f32>, %k: !torch.list<int>) -> !torch.vtensor<[2],f32> {
  %w = util.global.load @w : tensor<2xi32>
  %twin = util.global.load @w : tensor<2xi32>
  %y = torch.operator "onnx.Elu"(%x) {torch.onnx.alpha = 1.0 : f32} : (!torch.tensor<[2],f32>) -> !torch.vtensor<[2],f32>
  return %y : !torch.vtensor<[2],f32>
})");
    const ValueId x = findValue(model, "x");
    const ValueId k = findValue(model, "k");
    model.edit(findNode(model, "twin")).setAttribute("value", tensorOf(DType::Int32, {2}, {3, 4}));
    model.edit(findNode(model, "y")).setAttribute("alpha", Datum::ofFloat(0.25));
    model.edit(findNode(model, "y")).setAttribute("axes", Datum::ofInts(Sizes{1}));
    model.edit(x).type = Type::tensorOfSizes(DType::Float16, Sizes{-1});
    model.undefine(k);
    model.defineAsConstant(k, model.entry, Datum::ofInts(Sizes{2, 1}));
    const NodeId view = model.addNode(model.entry, {.op = "torch.aten.view", .name = "added", .inputs = {x, k}});
    model.setInput(findNode(model, "y"), 0, model.addResult(view, "1st", Type::tensor(DType::Float16)));

    CHECK(lossesOnSave(model, model.format) ==
          Lines{"Names that repeat, or that the format does not allow, are changed: 1st to _1st.",
                "The format has no node names: added."});
    const Model saved = savedAndOpened(model);
    CHECK(problemsOf(saved) == Lines());
    CHECK(constantNamed(saved, "w") == tensorOf(DType::Int32, {2}, {1, 1}));
    CHECK(constantNamed(saved, "twin") == tensorOf(DType::Int32, {2}, {3, 4}));
    CHECK_THAT(*saved.sourceText, ContainsSubstring("%_1st = torch.aten.view %x, %k : !torch.tensor<[?],f16>, "
                                                    "!torch.list<int> -> !torch.vtensor<*,f16>\n    %y ="));
    CHECK_THAT(*saved.sourceText, ContainsSubstring("{torch.onnx.alpha = 0.25 : f32, torch.onnx.axes = [1 : si64]}"));
    CHECK_THAT(*saved.sourceText, ContainsSubstring("{noinline} = dense<[3, 4]> : tensor<2xi32>"));
}

TEST_CASE("the assert of 2021 and the reducer regions of StableHLO are read", "[text][mlir]") {
    const Model model = readWhole(
        R"(builtin.func @f(%x: tensor<2xf32>, %i: tensor<2xi32>, %a: tensor<f32>, %b: tensor<i32>, %ok: i1) -> tensor<f32> {
  assert %ok, "sizes differ"
  %r:2 = stablehlo.reduce(%x init: %a), (%i init: %b) across dimensions = [0] : (tensor<2xf32>, tensor<2xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
   reducer(%p: tensor<f32>, %q: tensor<f32>) (%m: tensor<i32>, %n: tensor<i32>)  {
    %most = stablehlo.maximum %p, %q : tensor<f32>
    %least = stablehlo.minimum %m, %n : tensor<i32>
    stablehlo.return %most, %least : tensor<f32>, tensor<i32>
  }
  return %r#0 : tensor<f32>
})");
    CHECK(nodeCount(model) == 4);
    CHECK(*model[model[model.entry].nodes[0]].attribute("msg") == Datum::ofString("sizes differ"));
    const Node& reduce = model[model[model.entry].nodes[1]];
    CHECK(reduce.inputs.size() == 4);
    CHECK(typeText(model[reduce.outputs[1]].type) == "int32[]");
    const Graph& body = model[nodeNamed(model, "most").graph];
    CHECK((body.inputs.size() == 4 && body.outputs.size() == 2));
    CHECK(typeText(valueNamed(model, "n").type) == "int32[]");
}

TEST_CASE("a compiler's debug output after a function is not part of it", "[text][mlir]") {
    const std::string function = "func.func @f(%x: !torch.int) -> !torch.int {\n"
                                 "  %y = torch.aten.neg.int %x : !torch.int -> !torch.int\n  return %y : !torch.int\n}";
    const std::string chatter = GENERATE(
        "\n\n\n} -> SUCCESS\n//===------===//\n", " -> success : pattern applied\n", "Trying to match \"X\" {\n",
        "\n%5 = \"torch.aten.neg.int\"(<<UNKNOWN SSA VALUE>>) : (!torch.int) -> !torch.int\n",
        "\n{anonymous}::ConvertAtenOp result 1\n", "\ntorch.aten.neg.int %x {\n", "\n!!! failed\n^^^\n) -> x\n");
    INFO(chatter);
    const Model model = readDump(function + chatter + "// -----// IR Dump After CSE //----- //\n" + function);
    CHECK(problemsOf(model) == Lines());
    CHECK(model.dumps.size() == 2);
    checkSameGraphs(model, readDump(function));
}

TEST_CASE("mixed lines of two MLIR dumps without prefixes do not pass for one", "[text][mlir]") {
    const Model model =
        readDump("func.func @f() {\nfunc.func @f() {\n%0 = torch.constant.int 1\n%0 = torch.constant.int 1\n"
                 "return\nreturn\n}\n}");
    CHECK_THAT(problemsOf(model).at(0), ContainsSubstring("several processes"));
}
