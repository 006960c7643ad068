#include "core/edit/edits.h"
#include "core/formats/read.h"
#include "core/formats/tensor_files/tensor_files.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"
#include "tests/support/files.h"
#include "tests/widgets/debugger/bench.h"
#include "widgets/common/plain_text.h"
#include "widgets/debugger/tensor_panel.h"

#include <QTest>
#include <QtWidgets>

#include <catch2/matchers/catch_matchers_string.hpp>

using namespace graphloupe;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using test::Bench;
using Action = Debugger::Action;
using Numbers = std::vector<double>;
using Rows = std::vector<std::string>;

namespace {

const std::string chain = R"(chain (float[2] x) => (float[2] y) <float[2] w = {10, 20}> {
    a = Add(x, w)
    b = LeakyRelu <alpha = 0.5> (a)
    y = Mul(b, w)
})";

const std::string doubling = R"(doubling (int64 n, float x) => (float y) <bool go = {1}> {
    last = Loop(n, go, x) <body = body (int64 i, bool again, float carried) => (bool more, float twice) {
        more = Identity(again)
        twice = Add(carried, carried)
    }>
    y = Neg(last)
})";

Model example() {
    return readModel(test::projectPath("resources/examples/keyword_spotter.onnx"));
}

} // namespace

TEST_CASE("keys step through a model and the panel follows", "[debugger]") {
    Bench bench(chain);
    bench.selectValue("w");
    CHECK(bench.shownNumbers() == Numbers{10, 20});
    bench.document.navigation().select({});
    bench.choose("x", "Literal", "[1, -24]");
    bench.press(Qt::Key_F10);
    CHECK(bench.status() == "Paused before Add a");
    CHECK(bench.shownNumbers() == Numbers{1, -24});
    bench.press(Qt::Key_F10);
    CHECK(bench.shownNumbers() == Numbers{11, -4});

    bench.select("y");
    bench.press(Qt::Key_F9);
    bench.press(Qt::Key_F5);
    CHECK(bench.status() == "Paused before Mul y");
    bench.press(Qt::Key_F7);
    CHECK(bench.status() == "Paused before LeakyRelu b");
    bench.selectValue("b");
    CHECK_THAT(bench.text("tensorMessage"), ContainsSubstring("not been computed"));
    bench.press(Qt::CTRL | Qt::Key_F10);
    CHECK(bench.shownNumbers() == Numbers{11, -2});

    bench.press(Qt::SHIFT | Qt::Key_F5);
    CHECK(bench.status().empty());
    CHECK_THAT(bench.text("tensorMessage"), ContainsSubstring("not been computed"));
}

TEST_CASE("an edit or a replaced value changes what follows", "[debugger]") {
    Bench bench(chain);
    bench.choose("x", "Literal", "[1, -24]");
    bench.press(Qt::Key_F5);
    CHECK(bench.shownNumbers() == Numbers{110, -40});
    CHECK(QTest::qWaitFor([&] { return bench.rows("Profile").size() == 3; }));
    bench.selectValue("b");
    bench.press(Qt::SHIFT | Qt::Key_F9);
    bench.select("b");
    CHECK_THAT(bench.debugger.kernelOf(findNode(bench.document.model(), "b")).toStdString(),
               ContainsSubstring("ONNX Runtime"));

    const Snapshot before = bench.document.snapshot();
    bench.document.edit([](const Model& model) {
        return edits::setAttribute(model, findNode(model, "b"), "alpha", Datum::ofFloat(0.25));
    });
    REQUIRE(QTest::qWaitFor([&] { return bench.document.snapshot() != before; }, 60'000));
    bench.settle();
    CHECK(bench.shownNumbers() == Numbers{11, -1});
    CHECK_THAT(bench.rows("Watches").at(0), ContainsSubstring("11") && ContainsSubstring("-1"));

    bench.trigger(Action::ReplaceValue);
    bench.choose("b", "Literal", "[1, oops]");
    bench.acceptDialog();
    CHECK_FALSE(bench.text("valueError").empty());
    bench.choose("b", "Literal", "[2, 3]");
    bench.acceptDialog();
    CHECK(bench.text("tensorBadges") == "replaced");
    bench.selectValue("y");
    CHECK(bench.shownNumbers() == Numbers{20, 60});
    bench.trigger(Action::ClearReplacements);
    CHECK(bench.shownNumbers() == Numbers{110, -20});
}

TEST_CASE("a kernel that kills the worker leaves its inputs in view, and can be reported and passed", "[debugger]") {
    Bench bench("divide (int32[2] x) => (int32[2] y) { zero = Sub(x, x)\n q = Div(x, zero)\n y = Neg(q) }");
    bench.choose("x", "Literal", "[6, 7]");
    bench.press(Qt::Key_F5);
    CHECK_THAT(bench.status(), StartsWith("Failed at Div q: "));
    CHECK_FALSE(bench.text("stopMessage").empty());
    CHECK_THAT(bench.rows("Inputs and outputs").at(0), StartsWith("x|") && ContainsSubstring("6, 7"));
    CHECK(bench.shownNumbers() == Numbers{0, 0});

    const test::TemporaryFolder folder;
    bench.trigger(Action::SaveBugReport);
    auto* dialog = bench.window.findChild<QFileDialog*>();
    dialog->findChild<QLineEdit*>("fileNameEdit")->setText(toQString(folder / "case"));
    static_cast<QDialog*>(dialog)->accept();
    REQUIRE(QTest::qWaitFor([&] { return exists(folder / "case/test_data_set_0/input_1.pb"); }, 60'000));
    CHECK(toDoubles(readTensorValue(folder / "case/test_data_set_0/input_0.pb").tensor()) == Numbers{6, 7});

    bench.trigger(Action::SupplyResult);
    bench.choose("q", "Constant", "4");
    bench.acceptDialog();
    bench.press(Qt::Key_F5);
    CHECK(bench.shownNumbers() == Numbers{-4, -4});
}

TEST_CASE("a loop is entered, scrubbed and left", "[debugger]") {
    Bench bench(doubling);
    bench.choose("n", "Literal", "4");
    bench.choose("x", "Literal", "3");
    for (int step = 0; step < 6; ++step) {
        bench.press(Qt::Key_F11);
    }
    CHECK(bench.rows("Call stack") == Rows{"body|2|Identity|more", "doubling||Loop|last"});
    bench.selectValue("carried");
    CHECK(bench.shownNumbers() == Numbers{12});
    bench.named<QSpinBox>("Iteration or call")->setValue(0);
    bench.settle();
    CHECK(bench.shownNumbers() == Numbers{3});

    for (int step = 0; step < 2; ++step) {
        QTest::keyClick(bench.named<QAbstractSlider>("Timeline"), Qt::Key_Left);
    }
    bench.settle();
    CHECK_THAT(bench.status(), ContainsSubstring("iteration 1"));
    CHECK(bench.shownNumbers() == Numbers{6});
    bench.press(Qt::SHIFT | Qt::Key_F11);
    bench.selectValue("last");
    CHECK(bench.shownNumbers() == Numbers{48});
}

TEST_CASE("an endless loop pauses", "[debugger]") {
    Bench bench(doubling);
    bench.choose("n", "Literal", "9000000000000000000");
    QTest::keyClick(&bench.window, Qt::Key_F5);
    REQUIRE(QTest::qWaitFor([&] { return bench.debugger.session().client().progress().second > 10; }, 60'000));
    bench.press(Qt::Key_F6);
    CHECK_THAT(bench.status(), StartsWith("Paused") && ContainsSubstring("iteration"));
}

TEST_CASE("conditions from the panel stop after the node that meets them", "[debugger]") {
    Bench bench(chain);
    bench.choose("x", "Zeros");
    bench.named<QComboBox>("Kind of breakpoint")->setCurrentText("Magnitude above");
    QTest::keyClicks(bench.named<QLineEdit>("Node, operator, pattern or limit"), "300\r");
    bench.press(Qt::Key_F5);
    CHECK_THAT(bench.status(), StartsWith("Paused after Mul y: "));
    bench.named<QTreeWidget>("Breakpoints")->topLevelItem(0)->setCheckState(0, Qt::Unchecked);
    bench.press(Qt::CTRL | Qt::SHIFT | Qt::Key_F5);
    bench.press(Qt::Key_F5);
    CHECK(bench.status() == "Finished");
}

TEST_CASE("one key finds the example's first NaN", "[debugger]") {
    Bench bench(example());
    bench.press(Qt::Key_F8);
    CHECK_THAT(bench.status(), StartsWith("Paused after /attention/LayerNormalization"));
    CHECK(bench.text("tensorName") == "normed");
    CHECK_THAT(bench.text("tensorReadout"), StartsWith("[0, 12, 0] = ") && ContainsSubstring("nan"));
    CHECK_THAT(bench.rows("Inputs and outputs").at(0), StartsWith("padded|") && !ContainsSubstring("NaN"));
}

TEST_CASE("a folded group is one step, forth and back", "[debugger]") {
    Bench bench(example());
    bench.canvas->action(Canvas::Action::FoldAll)->trigger();
    bench.settle();
    const auto after = [&](QKeyCombination keys) {
        bench.press(keys);
        return nodeLabel(bench.document.model(), bench.state().node);
    };
    CHECK(after(Qt::Key_F10) == "/frontend/MatMul");
    CHECK(after(Qt::Key_F10) == "/attention/LayerNormalization");
    CHECK(after(Qt::Key_F10) == "/head/ReduceMean");
    CHECK(after(Qt::Key_F7) == "/attention/LayerNormalization");
    CHECK(after(Qt::Key_F11) == "/attention/LayerNormalization");
    CHECK(after(Qt::Key_F10) == "/attention/Transpose");
    CHECK(after(Qt::SHIFT | Qt::Key_F11) == "/head/ReduceMean");
}

TEST_CASE("a value in a window of its own follows the run and not the selection", "[debugger]") {
    Bench bench(chain);
    bench.choose("x", "Literal", "[1, 2]");
    bench.selectValue("a");
    QTest::mouseClick(bench.named<QToolButton>("Open in a window of its own"), Qt::LeftButton);
    bench.selectValue("y");
    bench.press(Qt::Key_F5);
    const QWidget* detached = bench.window.findChild<TensorPanel*>()->findChild<TensorPanel*>();
    REQUIRE(detached->isWindow());
    CHECK(QTest::qWaitFor([&] { return detached->findChild<QLabel*>("max")->text() == "22"; }, 60'000));
}
