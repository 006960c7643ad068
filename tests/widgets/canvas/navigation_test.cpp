#include "tests/support/files.h"
#include "tests/support/sketch.h"
#include "tests/widgets/canvas/shown_canvas.h"

namespace graphloupe {
namespace {

constexpr const char* deepNode = "/layers.20/mlp/Tanh";

/// 32 layers, with the view on `deepNode`.
struct RevealedLayer : test::ShownCanvas {
    RevealedLayer() : ShownCanvas(test::layeredModel(32)) {
        canvas.reveal(node(deepNode));
        waitForLayout();
        REQUIRE(isInSight(deepNode));
    }

    bool isAt(std::string_view name, const QRectF& expected) const {
        return QLineF(rectOf(name).center(), expected.center()).length() < 1;
    }
};

} // namespace

TEST_CASE_METHOD(RevealedLayer, "A bookmark brings back the folds and the view", "[canvas]") {
    const QRectF before = rectOf(deepNode);
    press(Qt::Key_3, Qt::ControlModifier | Qt::AltModifier);
    press(Qt::Key_BracketLeft, Qt::ControlModifier);
    press(Qt::Key_4);
    REQUIRE(canvas.foldedGroupOf(node(deepNode)));
    press(Qt::Key_3);
    CHECK_FALSE(canvas.foldedGroupOf(node(deepNode)));
    CHECK(isAt(deepNode, before));
}

TEST_CASE_METHOD(RevealedLayer, "A canvas that gets shorter keeps its top, or else its selection", "[canvas]") {
    const QRectF before = rectOf(deepNode);
    REQUIRE(before.bottom() > 200);
    canvas.resize(900, 200);
    CHECK(isAt(deepNode, before));

    canvas.resize(900, 700);
    canvas.setSelection(Selection::of(node(deepNode)));
    canvas.resize(900, 200);
    CHECK(isInSight(deepNode));
}

TEST_CASE_METHOD(RevealedLayer, "A group that is folded from far below its header comes to the middle", "[canvas]") {
    press(Qt::Key_BracketRight, Qt::ControlModifier);
    const GroupTree& tree = *canvas.groups();
    GroupId outermost = tree.groupOf(node(deepNode));
    while (tree[outermost].parent != GroupTree::root) {
        outermost = tree[outermost].parent;
    }
    REQUIRE(canvas.rectOf(outermost).top() < 0);
    canvas.selectGroup(outermost);
    press(Qt::Key_F);
    CHECK_FALSE(canvas.isOpen(outermost));
    CHECK(canvas.rectOf(outermost).center().toPoint() == QPoint(450, 350));
}

TEST_CASE_METHOD(RevealedLayer, "The overlay that was chosen last is the one shown", "[canvas]") {
    const test::TemporaryFolder folder;
    const auto showsTime = [&] {
        canvas.exportPicture(folder / "view.svg", false);
        return test::readFile(folder / "view.svg").find(">7 ms<") != std::string::npos;
    };
    const Overlay time{.title = "Time", .values = {{node(deepNode), 7}}, .text = [](double milliseconds) {
                           return QString("%1 ms").arg(milliseconds);
                       }};
    QAction& parameters = *canvas.action(Canvas::Action::ParameterOverlay);

    parameters.trigger();
    canvas.setOverlay(time);
    CHECK(showsTime());
    CHECK_FALSE(parameters.isChecked());

    // New numbers for the same overlay are no new choice.
    parameters.trigger();
    canvas.setOverlay(time);
    CHECK_FALSE(showsTime());
    parameters.trigger();
    CHECK(showsTime());
}

} // namespace graphloupe
