#include "tests/support/sketch.h"
#include "tests/widgets/canvas/shown_canvas.h"
#include "tests/widgets/seen.h"
#include "widgets/canvas/picture_style.h"

#include <QtWidgets>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <bit>

using namespace graphloupe;

namespace {

/// The widgets over the picture that touch a node or a folded group.
QStringList coveringWidgets(const Canvas& canvas) {
    QStringList names;
    for (const QWidget* widget : canvas.findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) {
        const auto isCovered = [&](NodeId node) { return canvas.rectOf(node).intersects(widget->geometry()); };
        if (widget->isVisible() && std::ranges::any_of(canvas.groups()->order(), isCovered)) {
            names << widget->metaObject()->className() + widget->accessibleName();
        }
    }
    return names;
}

bool showsAllNodes(const Canvas& canvas) {
    return std::ranges::all_of(canvas.groups()->order(),
                               [&](NodeId node) { return QRectF(canvas.rect()).contains(canvas.rectOf(node)); });
}

/// One input, `count` nodes side by side, and their sum.
Snapshot fanModel(int count) {
    test::Sketch sketch;
    const ValueId x = sketch.input("x");
    std::vector<ValueId> terms;
    for (int index = 0; index < count; ++index) {
        terms.push_back(sketch.node(std::array{"Relu", "Neg", "Abs"}[std::popcount(unsigned(index)) % 3], {x},
                                    fmt::format("n{}", index)));
    }
    return sketch.finish(sketch.node("Sum", terms, "sum"));
}

} // namespace

TEST_CASE("A model opens folded to fit, with nothing over its nodes", "[canvas]") {
    const Snapshot model = GENERATE(test::layeredModel(2), test::layeredModel(5), test::layeredModel(40),
                                    test::layeredModel(9, false), test::tangledModel(70, 3, 1),
                                    test::tangledModel(150, 5, 2), test::tangledModel(4000, 8, 3), fanModel(60));
    CAPTURE(model->nodeLimit());
    test::ShownCanvas shown(model);
    shown.canvas.resize(716, 580);
    CHECK(showsAllNodes(shown.canvas));
    CHECK(coveringWidgets(shown.canvas) == QStringList());
}

TEST_CASE("A fitted view keeps clear of the buttons and the minimap", "[canvas]") {
    test::ShownCanvas shown(GENERATE(fanModel(12), test::tangledModel(45, 12, 4)));
    shown.canvas.resize(560, 140 * GENERATE(1.5, 4));
    if (GENERATE(false, true)) {
        shown.canvas.action(Canvas::Action::Horizontal)->setChecked(true);
        shown.waitForLayout();
    }
    shown.press(Qt::Key_Space);
    CHECK(showsAllNodes(shown.canvas));
    CHECK(coveringWidgets(shown.canvas) == QStringList());
}

TEST_CASE("A graph that is too long to fit begins beside the minimap", "[canvas]") {
    test::ShownCanvas shown(test::tangledModel(48, 30, 5));
    shown.canvas.resize(480, 400);
    REQUIRE_FALSE(showsAllNodes(shown.canvas));
    CHECK(coveringWidgets(shown.canvas) == QStringList());
}

TEST_CASE("The legend names the colours on folded groups", "[canvas]") {
    test::ShownCanvas shown(test::layeredModel(32));
    const QList<QWidget*> children = shown.canvas.findChildren<QWidget*>();
    QWidget* legend = *std::ranges::find(children, QStringLiteral("Colour legend"), &QWidget::accessibleName);
    CHECK(legend->isVisible());
    CHECK(test::paintedTexts(*legend) == QStringList{"Conv, matmul", "Activation", "Arithmetic"});
    shown.press(Qt::Key_BracketRight, Qt::ControlModifier);
    CHECK_FALSE(legend->isVisible());
}

TEST_CASE("Where edges are thinned, a node in sight keeps its own", "[canvas]") {
    test::ShownCanvas shown(fanModel(2000));
    shown.canvas.action(Canvas::Action::Shapes)->setChecked(false);
    const QColor background = PictureStyle::of(shown.canvas.palette()).groupFill(1);
    for (const char* name : {"n3", "n777", "n1501"}) {
        shown.canvas.reveal(shown.node(name));
        shown.waitForLayout();
        const QPoint below =
            shown.canvas.portOf((*shown.canvas.model())[shown.node(name)].outputs[0]).toPoint() + QPoint(0, 3);
        const QImage strip = shown.canvas.grab(QRect(below - QPoint(12, 0), QSize(25, 1))).toImage();
        int darkest = 255;
        for (int x = 0; x < strip.width(); ++x) {
            darkest = std::min(darkest, strip.pixelColor(x, 0).lightness());
        }
        CHECK(darkest < background.lightness() - 30);
    }
}
