#include "tests/support/sketch.h"
#include "tests/widgets/canvas/shown_canvas.h"

#include <QSignalSpy>

namespace graphloupe {
namespace {

/// The nodes n0 to n60 in one column, several times as tall as the canvas.
struct LongChain : test::ShownCanvas {
    LongChain() : ShownCanvas(makeModel()) {
        canvas.action(Canvas::Action::GroupByScope)->setChecked(false);
        press(Qt::Key_BracketRight, Qt::ControlModifier);
    }

    static Snapshot makeModel() {
        test::Sketch sketch;
        ValueId value = sketch.input("x");
        for (int index = 0; index <= 60; ++index) {
            value = sketch.node("Relu", {value}, fmt::format("n{}", index));
        }
        return sketch.finish(value);
    }

    QWidget& minimap() const {
        const QList<QWidget*> children = canvas.findChildren<QWidget*>();
        const auto found = std::ranges::find(children, QStringLiteral("Minimap"), &QWidget::accessibleName);
        REQUIRE(found != children.end());
        return **found;
    }
    /// So far down the middle of the minimap.
    QPoint pointAt(double fraction) const { return {minimap().width() / 2, qRound(minimap().height() * fraction)}; }
};

} // namespace

TEST_CASE_METHOD(LongChain, "A click on the minimap shows that part of the graph", "[canvas][minimap]") {
    REQUIRE(minimap().isVisible());
    REQUIRE(isInSight("n0"));
    REQUIRE_FALSE(isInSight("n30"));
    const QRectF first = rectOf("n0");
    const QSignalSpy moves(&canvas, &Canvas::viewportChanged);

    QTest::mouseClick(&minimap(), Qt::LeftButton, {}, pointAt(0.5));
    const double nodeSpacing = rectOf("n31").top() - rectOf("n30").top();
    CHECK(std::abs(rectOf("n30").center().y() - canvas.height() / 2.0) < nodeSpacing);
    CHECK(rectOf("n0").left() == first.left());
    CHECK(rectOf("n0").size() == first.size());
    CHECK(moves.size() == 1);

    QTest::mouseClick(&minimap(), Qt::LeftButton, {}, pointAt(0.97));
    CHECK(isInSight("n60"));
    CHECK(canvas.selection().isEmpty());
}

TEST_CASE_METHOD(LongChain, "The view follows a drag on the minimap, up to the graph's end", "[canvas][minimap]") {
    QTest::mousePress(&minimap(), Qt::LeftButton, {}, pointAt(0.25));
    CHECK(isInSight("n15"));
    QTest::mouseMove(&minimap(), pointAt(0.75));
    CHECK(isInSight("n45"));
    CHECK_FALSE(isInSight("n15"));
    QTest::mouseMove(&minimap(), pointAt(2));
    QTest::mouseRelease(&minimap(), Qt::LeftButton, {}, pointAt(2));
    CHECK(isInSight("n60"));

    QTest::mouseMove(&minimap(), pointAt(0.25));
    CHECK(isInSight("n60"));
}

TEST_CASE_METHOD(LongChain, "The minimap hides when switched off, or when all is in sight", "[canvas][minimap]") {
    press(Qt::Key_M);
    CHECK_FALSE(minimap().isVisible());
    press(Qt::Key_M);
    CHECK(minimap().isVisible());
    press(Qt::Key_Space);
    CHECK_FALSE(minimap().isVisible());
}

} // namespace graphloupe
