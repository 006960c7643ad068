// Each export here is spoilt in one way, which verification must find.
#include "core/formats/read.h"
#include "core/workflows/verification.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

using namespace graphloupe;
using Catch::Matchers::ContainsSubstring;

namespace {

Verification verifyAsExportOfChain(std::string_view nodes, std::string_view result = "float[n,4] y") {
    const Model source = readModelFromMemory(R"(graph(%x : Float(*, 4)):
  %a : Float(*, 4) = aten::tanh(%x)
  %b : Float(*, 4) = aten::relu(%a)
  %y : Float(*, 4) = aten::exp(%b)
  return (%y)
)");
    return verifyExport(source,
                        readModelFromMemory(fmt::format(R"(<ir_version: 9, opset_import: ["" : 20]>
main (float[n,4] x) => ({}) {{ {} }})",
                                                        result, nodes)),
                        {});
}

} // namespace

TEST_CASE("A verification says what it rests on") {
    const Verification found = verifyAsExportOfChain("a = Tanh(x) b = Relu(a) y = Exp(b)");
    CHECK(found.verdict == Verification::Verdict::Matches);
    CHECK_THAT(found.text, ContainsSubstring("full check") && ContainsSubstring("step and ort") &&
                               ContainsSubstring(" and with x "));
}

TEST_CASE("A verification names the first node that differs") {
    const Verification found = verifyAsExportOfChain("a = Tanh(x) b = Abs(a) y = Exp(b)");
    CHECK(found.verdict == Verification::Verdict::Differs);
    CHECK_THAT(found.text, ContainsSubstring("the first node that differs is 'b' (aten::relu)"));
}

TEST_CASE("A verification finds an export that is right at one size only") {
    const Verification found = verifyAsExportOfChain(
        "a = Tanh(x) b = Relu(a) c = Exp(b) zero = Constant<value_ints=[0]>() y = ReduceMean(c, zero)", "float[?,4] y");
    CHECK(found.verdict == Verification::Verdict::Differs);
    CHECK_THAT(found.text, ContainsSubstring("with x 2×4"));
}

TEST_CASE("A verification finds an export that ONNX's checker refuses") {
    const Verification found = verifyAsExportOfChain("a = Tanh(x) b = Relu(a) y = Exp(b)", "float[n,5] y");
    CHECK(found.verdict == Verification::Verdict::Differs);
    CHECK_THAT(found.text, ContainsSubstring("checker"));
}

TEST_CASE("A verification compares the shape of a random output") {
    const Model source = readModelFromMemory(R"(graph(%x : Float(3, 4)):
  %none : NoneType = prim::Constant()
  %y : Float(3, 4) = aten::rand_like(%x, %none, %none, %none, %none, %none)
  return (%y)
)");
    const auto verdictOf = [&](std::string_view nodes) {
        const std::string text = fmt::format(R"(<ir_version: 9, opset_import: ["" : 20]>
main (float[3,4] x) => (float[?,?] y) {{ {} }})",
                                             nodes);
        return verifyExport(source, readModelFromMemory(text), {}).verdict;
    };
    CHECK(verdictOf("y = RandomUniformLike(x)") == Verification::Verdict::NotVerified);
    CHECK(verdictOf("t = Transpose(x) y = RandomUniformLike(t)") == Verification::Verdict::Differs);
}
