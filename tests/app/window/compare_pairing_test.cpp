#include "app/window/comparing.h"
#include "core/formats/literal.h"
#include "core/ir/elements.h"
#include "tests/app/window/driver.h"
#include "widgets/compare/compare_window.h"
#include "widgets/compare/linked_canvases.h"
#include "widgets/compare/pair_tensors.h"
#include "widgets/controls/banner.h"

#include <QtWidgets>

namespace graphloupe {
namespace {

constexpr int blockCount = 40;
constexpr int faultyBlock = 30;

/// Each block is a SiLU and an addition.
std::string torchBlocks() {
    std::string text = "graph(%y0 : Float(4)):\n  %one : int = prim::Constant[value=1]()\n";
    for (int block = 1; block <= blockCount; ++block) {
        text +=
            fmt::format("  %s{0} : Float(4) = aten::silu(%y{1})\n  %y{0} : Float(4) = aten::add(%s{0}, %y0, %one)\n",
                        block, block - 1);
    }
    return text + fmt::format("  return (%y{})\n", blockCount);
}

/// The same in more nodes, so that its picture is longer, and with a subtraction in one block.
std::string exportedBlocks() {
    std::string text =
        fmt::format(R"(<ir_version: 9, opset_import: ["" : 18]> g (float[4] v0) => (float[4] v{}) {{)", blockCount);
    for (int block = 1; block <= blockCount; ++block) {
        text += fmt::format("\n g{0} = Sigmoid(v{1})  m{0} = Mul(v{1}, g{0})  v{0} = {2}(m{0}, v0)", block, block - 1,
                            block == faultyBlock ? "Sub" : "Add");
    }
    return text + "}";
}

struct OpenComparison {
    void open(const std::filesystem::path& other) {
        window = compareWith(app.view(), {.path = other});
        settle();
    }
    void settle() const {
        REQUIRE(test::eventually([&] {
            return window->comparison().isReady() && !window->comparison().isBusy() && !canvas(false).isBusy() &&
                   !canvas(true).isBusy();
        }));
        QCoreApplication::processEvents();
    }
    Canvas& canvas(bool ofB) const { return window->findChild<LinkedCanvases*>()->canvas(ofB); }
    NodeId node(const std::string& name, bool ofB) const { return findNode(*canvas(ofB).model(), name); }
    bool isInSight(NodeId id, bool ofB) const { return QRectF(canvas(ofB).rect()).contains(canvas(ofB).rectOf(id)); }

    test::Driver app;
    CompareWindow* window = nullptr;
};

} // namespace

TEST_CASE_METHOD(OpenComparison, "across formats both canvases go to the divergence", "[window][compare]") {
    app.paste(torchBlocks());
    open(app.folder.write("export.onnxtxt", exportedBlocks()));
    window->activateWindow();
    REQUIRE(test::eventually([&] { return QApplication::activeWindow() == window; }));
    QTest::keyClick(window, Qt::Key_F5);
    settle();
    INFO(window->findChild<Banner*>()->text().toStdString());
    for (const bool isB : {false, true}) {
        const NodeId faulty = node(fmt::format("{}{}", isB ? 'v' : 'y', faultyBlock), isB);
        CHECK(canvas(isB).selection().node() == faulty);
        CHECK(isInSight(faulty, isB));
    }

    const NodeId silu = node(fmt::format("s{}", faultyBlock), false);
    const QPointF before = canvas(false).rectOf(silu).center();
    QTest::mouseClick(&canvas(false), Qt::LeftButton, {}, before.toPoint());
    CHECK(canvas(true).selection().nodes ==
          std::vector{node(fmt::format("m{}", faultyBlock), true), node(fmt::format("g{}", faultyBlock), true)});
    CHECK(canvas(false).rectOf(silu).center() == before);
}

TEST_CASE_METHOD(OpenComparison, "a folder of tensors is compared as soon as it opens", "[window][compare]") {
    app.drop(app.folder.write("chain.onnxtxt", R"(<ir_version: 9, opset_import: ["" : 18]>
        g (float[3] x) => (float[3] y) { twice = Add(x, x)  square = Mul(twice, twice)  y = Neg(square) })"));
    std::filesystem::create_directory(app.folder / "dump");
    for (const auto& [name, numbers] :
         {std::pair("x", "[1, 2, 3]"), {"twice", "[2, 4, 6]"}, {"square", "[4, 17, 36]"}, {"y", "[-4, -17, -36]"}}) {
        const Tensor tensor = parseLiteral(numbers, Type::tensor(DType::Float32)).tensor();
        app.folder.write(fmt::format("dump/{}.raw", name), std::string(tensor.bytes().view()));
    }
    open(app.folder / "dump");
    const auto* banner = window->findChild<Banner*>();
    REQUIRE(test::eventually([&] { return banner->text().contains("First divergence at square (Mul)"); }));
    CHECK(banner->text().contains("Assumed float32"));
    const auto* tensors = window->findChild<PairTensors*>();
    REQUIRE(test::eventually([&] { return tensors->difference().has_value(); }));
    CHECK(toDoubles(*tensors->difference()) == std::vector<double>{0, 1, 0});
}

} // namespace graphloupe
