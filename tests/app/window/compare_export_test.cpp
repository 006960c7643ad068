#include "core/edit/edits.h"
#include "core/formats/literal.h"
#include "core/ir/elements.h"
#include "core/run/blocking_run.h"
#include "tests/app/window/driver.h"
#include "widgets/common/plain_text.h"
#include "widgets/compare/compare_window.h"
#include "widgets/compare/error_plot.h"
#include "widgets/compare/linked_canvases.h"
#include "widgets/compare/pair_tensors.h"
#include "widgets/controls/banner.h"

#include <QtWidgets>

#include <nlohmann/json.hpp>

namespace graphloupe {
namespace {

using test::eventually;

constexpr const char* chain = R"(<ir_version: 9, opset_import: ["" : 18]>
    chain (float[3] x) => (float[3] y) <float[3] w = {1, 2, 3}> {
        a = Tanh(x)
        b = Add(a, w)
        y = Neg(b)
    })";

/// The chain with another weight, compared with its file.
struct EditedChain {
    EditedChain() {
        app.drop(app.folder.write("chain.onnxtxt", chain));
        app.document().edit([](const Model& model) {
            return edits::setWeight(model, findValue(model, "w"),
                                    parseLiteral("[1, 2.5, 3]", Type::tensor(DType::Float32)));
        });
        app.settle();
        app.command("Compare With Saved");
        window = &app.find<CompareWindow>();
        settle();
    }

    Comparison& comparison() const { return window->comparison(); }
    Canvas& canvas(bool ofB) const { return window->findChild<LinkedCanvases*>()->canvas(ofB); }
    NodeId node(const char* name, bool ofB) const { return findNode(ofB ? comparison().b() : comparison().a(), name); }
    std::string firstDivergence() const {
        const ValuePair* first = comparison().numbers()->firstDivergence();
        return first ? comparison().b()[first->b].name : "";
    }
    void settle() const {
        REQUIRE(eventually([&] {
            return comparison().isReady() && !comparison().isBusy() && !canvas(false).isBusy() &&
                   !canvas(true).isBusy();
        }));
        QCoreApplication::processEvents();
    }
    void press(Qt::Key key) const {
        window->activateWindow();
        REQUIRE(QTest::qWaitForWindowActive(window, 60'000));
        QTest::keyClick(window, key);
        settle();
    }

    test::Driver app;
    CompareWindow* window = nullptr;
};

} // namespace

TEST_CASE_METHOD(EditedChain, "the two canvases of a comparison select and move together", "[window][compare]") {
    REQUIRE(comparison().changes().size() == 1);
    press(Qt::Key_F3);
    CHECK(canvas(false).selection().node() == node("b", false));
    CHECK(canvas(true).selection().node() == node("b", true));

    QTest::mouseClick(&canvas(true), Qt::LeftButton, {}, canvas(true).rectOf(node("a", true)).center().toPoint());
    CHECK(canvas(false).selection().node() == node("a", false));

    settle();
    canvas(false).repaint();
    const QPointF before = canvas(true).rectOf(node("a", true)).center();
    QTest::mousePress(&canvas(false), Qt::LeftButton, {}, {20, 60});
    QTest::mouseMove(&canvas(false), {40, 70});
    QTest::mouseMove(&canvas(false), {70, 80});
    QTest::mouseRelease(&canvas(false), Qt::LeftButton, {}, {70, 80});
    CHECK((canvas(true).rectOf(node("a", true)).center() - before).toPoint() == QPoint(50, 20));
}

TEST_CASE("the two canvases of a comparison return from a nested graph", "[window][compare]") {
    test::Driver app;
    app.drop(app.folder.write("if.onnxtxt", R"(<ir_version: 9, opset_import: ["" : 18]>
        g (float[2] x, bool flag) => (float[2] y) {
            y = If(flag) <then_branch = yes () => (float[2] root) { root = Sqrt(x) },
                          else_branch = no () => (float[2] minus) { minus = Neg(x) }>
        })"));
    app.command("Compare With Saved");
    const auto& canvases = app.find<LinkedCanvases>();
    REQUIRE(eventually([&] { return canvases.canvas(false).groups() && canvases.canvas(true).groups(); }));
    canvases.window()->activateWindow();
    REQUIRE(eventually([&] { return canvases.canvas(true).hasFocus(); }));
    canvases.canvas(true).setSelection(Selection::of(findNode(app.model(), "y")));
    QTest::keyClick(&canvases.canvas(true), Qt::Key_Return);
    CHECK(canvases.canvas(false).shownGraph() != app.model().entry);
    QTest::keyClick(&canvases.canvas(true), Qt::Key_Backspace);
    CHECK(canvases.canvas(false).shownGraph() == app.model().entry);
    CHECK(canvases.canvas(true).shownGraph() == app.model().entry);
}

TEST_CASE_METHOD(EditedChain, "one key finds the first divergence, with the tensors' difference", "[window][compare]") {
    press(Qt::Key_F5);
    CHECK(firstDivergence() == "b");
    CHECK(canvas(true).selection().node() == node("b", true));
    CHECK(window->findChild<Banner*>()->text().contains("First divergence at b (Add)"));
    const auto* tensors = window->findChild<PairTensors*>();
    const auto showsDifference = [&](double middle) {
        const auto numbers = tensors->difference() ? toDoubles(*tensors->difference()) : std::vector<double>();
        return numbers.size() == 3 && numbers[0] == 0 && std::abs(numbers[1] - middle) < 1e-6;
    };
    CHECK(eventually([&] { return showsDifference(0.5); }));

    auto* plot = window->findChild<ErrorPlot*>();
    QTest::mouseClick(plot, Qt::LeftButton, {}, plot->pointOf(2).toPoint());
    CHECK(eventually([&] { return showsDifference(-0.5); }));

    window->saveReport(toQString(app.folder / "report.json"));
    CHECK(parseJson(test::readFile(app.folder / "report.json"))["first_divergence"]["b"] == "b");

    app.click("Isolate nodes");
    press(Qt::Key_F5);
    CHECK(std::ranges::count_if(comparison().numbers()->pairs, &ValuePair::diverges) == 1);

    auto& tolerance = app.find<QLineEdit>("atol");
    tolerance.selectAll();
    QTest::keyClicks(&tolerance, "0.6");
    press(Qt::Key_F5);
    CHECK(firstDivergence().empty());
}

TEST_CASE("a dump is exported as ONNX and verified from the window", "[window][export]") {
    test::Driver app;
    app.paste("graph(%x : Float(2)):\n  %y : Float(2) = aten::relu(%x)\n  return (%y)\n");
    app.command("Export as ONNX");
    app.answer(toQString(app.folder / "out.onnx"));
    REQUIRE(eventually([&] { return app.view().banner().text().contains("Exported out.onnx"); }));
    CHECK(app.view().banner().text().contains("largest difference", Qt::CaseInsensitive));

    RunSetup setup;
    setup.inputs["x"] = parseLiteral("[-1, 2]", Type::tensor(DType::Float32));
    const Snapshot exported = std::make_shared<Model>(readModel(app.folder / "out.onnx"));
    CHECK(toDoubles(runModel(exported, setup).at(0).tensor()) == std::vector<double>{0, 2});

    app.paste("graph(%x : Float(2)):\n  %y : Float(2) = mine::odd(%x)\n  return (%y)\n");
    app.command("Export as ONNX");
    CHECK(eventually([&] { return app.view().banner().text().contains("mine::odd"); }));
}

TEST_CASE("the two canvases of a comparison fold together", "[window][compare]") {
    test::Driver app;
    app.drop(app.copyOfExample());
    app.command("Compare With Saved");
    const auto& canvases = app.find<LinkedCanvases>();
    REQUIRE(eventually([&] { return canvases.canvas(false).groups() && canvases.canvas(true).groups(); }));
    const NodeId node = findNode(app.model(), "normed");
    canvases.window()->activateWindow();
    REQUIRE(eventually([&] { return canvases.canvas(true).hasFocus(); }));
    QTest::keyClick(&canvases.canvas(true), Qt::Key_BracketLeft, Qt::ControlModifier);
    CHECK(eventually([&] { return static_cast<bool>(canvases.canvas(false).foldedGroupOf(node)); }));
}

} // namespace graphloupe
