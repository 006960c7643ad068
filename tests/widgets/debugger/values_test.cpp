#include "core/formats/read.h"
#include "core/ir/lookup.h"
#include "tests/widgets/debugger/bench.h"
#include "tests/widgets/seen.h"
#include "widgets/debugger/tensor_panel.h"
#include "widgets/debugger/value_dialog.h"
#include "widgets/tensor_view/tensor_view.h"

#include <QTest>
#include <QtWidgets>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

using namespace graphloupe;
using Catch::Matchers::ContainsSubstring;
using test::Bench;

namespace {

const std::string residual = R"(residual (float[8] x, float[8] other) => (float[8] y, float[8] apart) {
  a = Neg(x)
  b = Abs(a)
  c = Sqrt(b)
  largest = ReduceMax <keepdims = 0> (c)
  y = Add(a, largest)
  apart = Neg(other)
})";

struct Residual : Bench {
    Residual() : Bench(residual) {
        canvas->setMinimumHeight(620);
        choose("x", "Literal", "[1, 4, 9, 16, 25, 36, 49, 64]");
    }

    bool paints(const QString& text) const {
        return QTest::qWaitFor([&] { return test::paintedTexts(*canvas).contains(text); }, 60'000);
    }

    QStringList liveNames() const {
        QStringList names;
        for (const std::string& row : rows("Live values")) {
            names << QString::fromStdString(row).section('|', 0, 0);
        }
        return names;
    }
};

} // namespace

TEST_CASE_METHOD(Residual, "an edge tells what it holds, and a scalar is written on it", "[debugger]") {
    press(Qt::Key_F5);
    CHECK(paints("= 8"));
    test::toolTipAt(*canvas, canvas->rectOf(findValue(document.model(), "c")).center());
    settle();
    CHECK_THAT(test::toolTip().toStdString(), ContainsSubstring("float32[8]") && ContainsSubstring("1 to 8, mean 4.5"));

    choose("x", "Constant", "100");
    CHECK(paints("= 10"));
    press(Qt::SHIFT | Qt::Key_F5);
    CHECK_FALSE(test::paintedTexts(*canvas).contains("= 10"));
}

TEST_CASE_METHOD(Residual, "the values that a frame still needs stand beside the call stack", "[debugger]") {
    select("largest");
    press(Qt::CTRL | Qt::Key_F10);
    CHECK(liveNames() == QStringList{"x", "other", "c", "a", "y", "apart"});
    press(Qt::Key_F10);
    CHECK(liveNames() == QStringList{"x", "other", "largest", "a", "y", "apart"});
}

TEST_CASE_METHOD(Residual, "Replace Value takes the value on show, and marks all that follows", "[debugger]") {
    for (int step = 0; step < 3; ++step) {
        press(Qt::Key_F10);
    }
    REQUIRE(text("tensorName") == "b");
    trigger(Debugger::Action::ReplaceValue);
    choose("b", "Constant", "4 apples");
    QTest::mouseClick(window.findChild<ValueDialog*>()->findChild<QDialogButtonBox*>()->button(QDialogButtonBox::Ok),
                      Qt::LeftButton);
    CHECK_THAT(text("numberError"), ContainsSubstring("'4 apples' is not a number"));
    choose("b", "Constant", "4");
    acceptDialog();
    press(Qt::Key_F5);

    REQUIRE(status() == "Finished");
    CHECK(text("replacedValues") == "1 replaced value");
    CHECK(text("tensorBadges") == "from replaced");
    // The nodes of c, largest and y, and the output y.
    CHECK(test::paintedTexts(*canvas).count("r") == 4);
    CHECK(test::paintedTexts(*canvas).count("R") == 1);
    selectValue("apart");
    CHECK(text("tensorBadges").empty());

    QTest::mouseClick(window.findChild<QToolButton*>("replacedValues"), Qt::LeftButton);
    settle();
    CHECK(text("replacedValues").empty());
    CHECK_FALSE(test::paintedTexts(*canvas).contains("r"));
}

TEST_CASE("what reads a tensor after a replaced value was written into it derives from that", "[debugger]") {
    Bench bench(readModelFromMemory(R"(graph(%x : Float(2), %patch : Float(2)):
  %copy : Tensor = aten::neg(%x)
  %before : Tensor = aten::abs(%copy)
  %written : Tensor = aten::mul_(%copy, %patch)
  %after : Tensor = aten::relu(%copy)
  return (%before, %after)
)"));
    bench.press(Qt::Key_F5);
    bench.selectValue("patch");
    bench.trigger(Debugger::Action::ReplaceValue);
    bench.choose("patch", "Literal", "[1, 2]");
    bench.acceptDialog();
    bench.selectValue("after");
    CHECK(bench.text("tensorBadges") == "from replaced");
    bench.selectValue("before");
    CHECK(bench.text("tensorBadges").empty());
}

TEST_CASE_METHOD(Residual, "a view that is popped out keeps its page", "[debugger]") {
    press(Qt::Key_F5);
    auto* tabs = named<QTabBar>("Views of the tensor");
    QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(2).center());
    QTest::mouseClick(named<QToolButton>("Open in a window of its own"), Qt::LeftButton);
    const auto* detached = window.findChild<TensorPanel*>()->findChild<TensorPanel*>()->findChild<TensorView*>();
    CHECK(QTest::qWaitFor([&] { return detached->page() == TensorView::Page::Histogram; }, 60'000));
}
