#include "core/formats/read.h"
#include "core/formats/save.h"
#include "core/ir/lookup.h"
#include "tests/app/window/driver.h"
#include "tests/support/sketch.h"
#include "tests/widgets/seen.h"
#include "widgets/controls/banner.h"
#include "widgets/debugger/debug_session.h"
#include "widgets/debugger/debugger.h"
#include "widgets/source/source_pane.h"

#include <QtWidgets>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

using namespace graphloupe;
using test::eventually;

namespace {

const std::string onnxBranches = R"(<ir_version: 9, opset_import: ["" : 18]>
choice (bool c, float[2] x) => (float[2] y) {
  y = If(c) <else_branch = sub_graph () => (float[2] b) { b = Neg(x) },
             then_branch = sub_graph1 () => (float[2] a) { a = Relu(x) }>
})";

const std::string torchBranches = R"(graph(%c : bool, %x : Tensor):
  %y : Tensor = prim::If(%c)
    block0():
      %a : Tensor = aten::relu(%x)
      -> (%a)
    block1():
      %b : Tensor = aten::neg(%x)
      -> (%b)
  return (%y)
)";

const std::string doubledText = R"(<ir_version: 9, opset_import: ["" : 18]>
doubling (float[2] x = {3, -4}) => (float[2] y) {
  twice = Add(x, x)
  unused = Abs(x)
  y = LeakyRelu <alpha = 0.5> (twice)
})";

} // namespace

TEST_CASE("Tabs of pastes are named after their graphs, or their operators", "[window]") {
    test::Driver app;
    for (const std::string& text : {onnxBranches, torchBranches, torchBranches}) {
        app.paste(text);
    }
    const QTabBar& tabs = *app.window.workspace().tabBar();
    CHECK(tabs.tabText(0) == "choice (ONNX)");
    CHECK(tabs.tabText(1) == "relu, If (TorchScript)");
    CHECK(tabs.tabText(2) == "relu, If (TorchScript) 2");
}

TEST_CASE("The branches of an If are called then and else", "[window]") {
    test::Driver app;
    app.paste(GENERATE(onnxBranches, torchBranches));
    const QStringList texts = test::paintedTexts(app.canvas());
    CHECK((texts.contains("then") && texts.indexOf("then") < texts.indexOf("else")));

    const QRectF box = app.canvas().rectOf(findNode(app.model(), "y"));
    QTest::mouseClick(&app.canvas(), Qt::LeftButton, {}, QPointF(box.center().x(), box.bottom() - 10).toPoint());
    app.settle();
    CHECK(app.canvas().shownGraph() == app.model()[findNode(app.model(), "b")].graph);
    CHECK(app.find<QAbstractButton>("else").isVisible());
}

TEST_CASE("A message stays with its tab", "[window]") {
    test::Driver app;
    app.paste(onnxBranches);
    app.paste(doubledText);
    const auto message = [&] { return app.window.statusBar()->currentMessage(); };
    app.press("F8");
    REQUIRE(eventually([&] { return message().contains("No node makes a NaN"); }));
    app.press("Ctrl+Tab");
    CHECK(message().isEmpty());

    // One that comes while its tab is hidden waits for it.
    const DebugSession& session = app.view().debugger().session();
    app.press("F8");
    QTest::keySequence(&app.window, QKeySequence("Ctrl+Tab"));
    REQUIRE(eventually([&] { return session.isAtRest(); }));
    CHECK(message().isEmpty());
    app.press("Ctrl+Tab");
    CHECK(message().contains("No node makes a NaN"));
}

TEST_CASE("Source tells what the name under the pointer holds", "[window]") {
    test::Driver app;
    app.paste(doubledText);
    app.press("F5");
    REQUIRE(eventually([&] { return app.view().debugger().hasValue(findValue(app.model(), "y")); }));
    SourcePane& source = app.find<SourcePane>();
    const auto tipAt = [&](std::uint32_t column) {
        test::toolTipAt(*source.viewport(), source.positionOf({3, column, 3}));
        REQUIRE(app.view().debugger().session().client().wait());
        return test::toolTip();
    };
    const QString result = tipAt(4);
    CHECK((result.startsWith("twice\nfloat32 2\n") && result.contains("6, -8")));
    const QString operand = tipAt(15);
    CHECK((operand.startsWith("x\n") && operand.contains("3, -4")));
}

TEST_CASE("Source follows a save", "[window]") {
    test::Driver app;
    const std::filesystem::path file = app.folder.write("m.onnxtxt", doubledText);
    app.drop(file);
    app.goTo("op:Abs");
    app.canvas().setFocus();
    app.press("Del");
    app.settle();
    app.goTo("op:LeakyRelu");
    app.fill("alpha", "0.125");
    app.press("Ctrl+S");
    app.view().focusPanel("Source");
    SourcePane& source = app.find<SourcePane>();
    REQUIRE(eventually([&] { return source.highlightedText().contains("0.125"); }));
    CHECK(QString::fromStdString(test::readFile(file)).contains(source.highlightedText()));

    const Model saved = readModel(file);
    QTest::mouseClick(source.viewport(), Qt::LeftButton, {}, source.positionOf(saved[findNode(saved, "twice")].span));
    CHECK(app.document().navigation().selection().node() == findNode(app.model(), "twice"));
}

TEST_CASE("A traced archive has shapes on its edges before it is run", "[window]") {
    test::Driver app;
    app.drop(test::projectPath("tests/app/window/traced.pt"));
    // Four kernels of 3×3, with a stride of 2 over 9×9.
    const QStringList texts = test::paintedTexts(app.canvas());
    CHECK(texts.count("1×4×4×4") == 2);
    CHECK(texts.contains("1×64"));
    CHECK_FALSE(app.view().debugger().session().isActive());
}

TEST_CASE("The inspector sums up a large group", "[window]") {
    test::Driver app;
    saveModel(*test::layeredModel(32), app.folder / "layers.onnx", formatNamed("onnx"));
    app.drop(app.folder / "layers.onnx");
    const GroupId layers = app.canvas().foldedGroupOf(findNode(app.model(), "/layers.7/mlp/Relu"));
    QTest::mouseClick(&app.canvas(), Qt::LeftButton, {}, app.canvas().rectOf(layers).center().toPoint());
    CHECK(eventually([&] { return app.shows("384 nodes") && app.shows("4.1 k"); }));
    CHECK_FALSE(app.shows("Selected"));
    CHECK(app.find<QAbstractButton>("MatMul").accessibleDescription() == "64 nodes");
    app.click("Relu");
    CHECK(app.document().navigation().selection().nodes.size() == 32);
}

TEST_CASE("Deleting a node takes its constants along, and moves nothing sideways", "[window]") {
    test::Driver app;
    app.paste(R"(<ir_version: 9, opset_import: ["" : 18]>
clipped (float[2] x) => (float[2] y) {
  a = Abs(x)
  low = Constant <value = float {0}> ()
  high = Constant <value = float {6}> ()
  b = Clip(a, low, high)
  c = Tanh(b)
  y = Neg(c)
})");
    const auto placeOf = [&](const char* name) { return app.canvas().rectOf(findNode(app.model(), name)).center(); };
    const QPointF before = placeOf("c");
    const QRectF clip = app.canvas().rectOf(findNode(app.model(), "b"));
    QTest::mouseClick(&app.canvas(), Qt::LeftButton, {}, QPointF(clip.center().x(), clip.top() + 10).toPoint());
    app.press("Ctrl+Shift+B");
    app.settle();
    CHECK(app.model()[app.model().entry].nodes.size() == 3);
    CHECK(QLineF(placeOf("c"), before).length() < 1);
    CHECK(std::abs(placeOf("a").x() - before.x()) < 1);
}
