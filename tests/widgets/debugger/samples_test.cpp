#include "core/formats/read.h"
#include "tests/support/files.h"
#include "tests/widgets/debugger/bench.h"

#include <catch2/matchers/catch_matchers_all.hpp>

#include <numeric>

using namespace graphloupe;
using Catch::Matchers::Approx;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using test::Bench;
using Numbers = std::vector<double>;

namespace {

Model pasted(const char* name) {
    return readModelFromMemory(test::readFile(test::sharedPath("samples") / name));
}

} // namespace

TEST_CASE("the pasted ONNX text shifts its input in the window", "[debugger][samples]") {
    Bench bench(pasted("onnx_text_pasted.txt"));
    bench.choose("onnx::BitShift_0", "Constant", "201");
    bench.press(Qt::Key_F5);
    bench.selectValue("3");
    CHECK(bench.shownNumbers() == Numbers(24, 201 >> 1));
    bench.selectValue("6");
    CHECK(bench.shownNumbers() == Numbers(24, 201 >> 2));
}

TEST_CASE("the pasted TorchScript takes each branch in the window", "[debugger][samples]") {
    Bench bench(pasted("torchscript_pasted.txt"));
    bench.choose("x.1", "Literal", "[[0.1, 0.2, -0.1], [0.0, 0.3, 0.2], [-0.2, 0.1, 0.1]]");
    bench.choose("u.1", "Literal", "[[0.3, -0.1, 0.2], [0.1, 0.1, -0.4], [0.2, 0.2, 0.2]]");
    bench.choose("dim.1", "Literal", "-1");
    for (const auto& [k, y] : std::vector<std::pair<QString, Numbers>>{
             {"[-1.0]", {0.402065, 0.131067, 0.078694, 0.100829, 0.458882, -0.164615, -0.033219, 0.301601, 0.301601}},
             {"[1.0]", {0.390636, 0.070460, 0.117087, 0.094313, 0.346999, -0.208796, 0.030208, 0.293923, 0.293923}},
             {"[0.0]", {0.4, 0.1, 0.1, 0.1, 0.4, -0.2, 0.0, 0.3, 0.3}},
             {"[[-1.0], [0.0], [0.5]]",
              {0.402065, 0.131067, 0.078694, 0.1, 0.4, -0.2, 0.015582, 0.297457, 0.297457}}}) {
        bench.choose("k.1", "Literal", k);
        bench.press(Qt::Key_F5);
        CHECK(bench.status() == "Finished");
        bench.selectValue("y.1");
        CHECK_THAT(bench.shownNumbers(), Approx(y).margin(2e-6));
    }
}

TEST_CASE("the MLIR pass dump stops at its false assertion in the window", "[debugger][samples]") {
    Bench bench(pasted("torch_mlir_pass_dump.txt"));
    bench.press(Qt::Key_F5);
    CHECK_THAT(bench.status(), StartsWith("Failed at torch.runtime.assert"));
    CHECK_THAT(bench.rows("Inputs and outputs").at(0), StartsWith("97|") && ContainsSubstring("false"));
    bench.selectValue("84");
    CHECK_THAT(bench.text("tensorType"), ContainsSubstring("[1,256,1,1]"));
    bench.selectValue("48");
    const Numbers numbers = bench.shownNumbers();
    REQUIRE(numbers.size() == 256);
    CHECK_THAT(Numbers(numbers.begin(), numbers.begin() + 4),
               Approx(Numbers{0.1592, 0.8316, 0.7869, 0.5198}).margin(1e-4));
    CHECK_THAT(std::reduce(numbers.begin(), numbers.end()), Catch::Matchers::WithinAbs(135.878, 1e-3));
}

TEST_CASE("the pasted MindSpore dump stops at its first unresolved call in the window", "[debugger][samples]") {
    Bench bench(pasted("mindspore_pasted.txt"));
    bench.press(Qt::Key_F5);
    REQUIRE(bench.state().status == RunStatus::Failed);
    const Datum* callee = bench.document.model()[bench.state().node].attribute("callee");
    REQUIRE(callee);
    CHECK_THAT(bench.text("stopMessage"), ContainsSubstring(callee->text()));
}
