#include "core/analysis/schema.h"
#include "core/dialects/onnx/schemas.h"
#include "core/dialects/onnx/symbolic.h"

#include <catch2/catch_test_macros.hpp>

using namespace graphloupe;

TEST_CASE("Size expressions simplify", "[shapes]") {
    const Symbolic h = Symbolic::named("h");
    const Symbolic w = Symbolic::named("w");
    const auto modulo = [](const Symbolic& a, int b) { return a - floorDivide(a, b) * b; };
    CHECK((h * w - w * h).number() == 0);
    CHECK(floorDivide(h * w * 12, w * 4).text() == "3*h");
    CHECK(floorDivide(floorDivide(h + 1, 2) + 1, 2).text() == "floor((h+3)/4)");
    CHECK((h + modulo(7 - modulo(h, 7), 7)).text() == "7*floor((h+6)/7)");
    CHECK(maximum(minimum(h, 512), h).text() == "h");
    CHECK(maximum(maximum(h, w), h).text() == "max(h,w)");
    CHECK_FALSE(h.isSurelyAtLeast(2));
    CHECK_FALSE(floorDivide(h, 0).isKnown());
    CHECK_FALSE((Symbolic(INT64_MAX) * 2).isKnown());
}

TEST_CASE("A name with operators in it stays one name", "[shapes]") {
    DimSymbols symbols;
    const Symbolic total = symbols.fromDim({.symbol = "past + 1"});
    CHECK(symbols.toDim(total).symbol == "past + 1");
    CHECK(symbols.toDim(total * 2).symbol == "2*(past + 1)");
}

TEST_CASE("Schemas follow the opset", "[schema]") {
    CHECK(findSchema("Gelu", "", 19) == nullptr);
    CHECK(findSchema("Squeeze", "", 11)->attribute("axes")->isList);
    CHECK(findSchema("Squeeze", "ai.onnx", 13)->input(1)->arity == PortSchema::Arity::Optional);
    CHECK(findSchema("Concat", "", 13)->input(5)->name == "inputs");
    CHECK(findSchema("Concat", "", 13)->attribute("axis")->required);
    CHECK(findSchema("LeakyRelu", "", 16)->attribute("alpha")->defaultValue == Datum::ofFloat(0.01));
    CHECK(findSchema("Conv", "", 18)->doc.find("convolution") != std::string::npos);
}
