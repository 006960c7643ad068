#include "core/analysis/shapes.h"
#include "core/ir/lookup.h"
#include "tests/support/files.h"
#include "tests/support/sketch.h"
#include "widgets/canvas/canvas.h"
#include "widgets/canvas/picture_style.h"

#include <QAction>
#include <QSignalSpy>
#include <QTest>

#include <catch2/catch_test_macros.hpp>

using namespace graphloupe;

namespace {

struct Shown {
    explicit Shown(Snapshot snapshot) : model(std::move(snapshot)) {
        canvas.resize(900, 700);
        canvas.setEditable(true);
        canvas.show();
        canvas.setModel(model);
        canvas.setShapes(std::make_shared<const InferredShapes>(inferShapes(*model)));
        settle();
    }

    void settle() {
        REQUIRE(QTest::qWaitFor([&] { return !canvas.isBusy(); }, 60000));
    }
    NodeId node(std::string_view name) const { return findNode(*model, name); }
    QPoint at(std::string_view name) const { return (canvas.rectOf(node(name)).topLeft() + QPointF(24, 14)).toPoint(); }

    void reveal(std::string_view name) {
        canvas.reveal(node(name));
        settle();
    }

    void drag(QPointF from, QPointF to, Qt::KeyboardModifiers modifiers = {}) {
        QTest::mousePress(&canvas, Qt::LeftButton, modifiers, from.toPoint());
        QTest::mouseMove(&canvas, to.toPoint());
        QTest::mouseRelease(&canvas, Qt::LeftButton, modifiers, to.toPoint());
    }

    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
        QTest::keyClick(&canvas, key, modifiers);
        settle();
    }

    QColor colorIn(std::string_view name) {
        return canvas.grab().toImage().pixelColor((canvas.rectOf(node(name)).topLeft() + QPointF(12, 4)).toPoint());
    }

    Snapshot model;
    Canvas canvas;
};

/// x → a → b → d, and a → c → d.
Snapshot diamond() {
    test::Sketch sketch;
    const ValueId a = sketch.node("Relu", {sketch.input("x")}, "a");
    const ValueId b = sketch.node("MatMul", {a, sketch.weight("w", {8, 8})}, "b");
    return sketch.finish(sketch.node("Sub", {b, sketch.node("Tanh", {a}, "c")}, "d"));
}

double distance(QPointF a, QPointF b) {
    return QLineF(a, b).length();
}

} // namespace

TEST_CASE("Clicks and a rubber band select nodes, edges and weights", "[canvas]") {
    Shown shown(diamond());
    Canvas& canvas = shown.canvas;
    QTest::mouseClick(&canvas, Qt::LeftButton, {}, shown.at("a"));
    QTest::mouseClick(&canvas, Qt::LeftButton, Qt::ShiftModifier, shown.at("c"));
    CHECK(canvas.selection().nodes == std::vector{shown.node("a"), shown.node("c")});
    QTest::mouseClick(&canvas, Qt::LeftButton, Qt::ShiftModifier, shown.at("a"));
    CHECK(canvas.selection().node() == shown.node("c"));

    for (const char* name : {"a_out", "w"}) {
        const ValueId value = findValue(*shown.model, name);
        QTest::mouseClick(&canvas, Qt::LeftButton, {}, canvas.rectOf(value).center().toPoint());
        CHECK(canvas.selection().value() == value);
    }
    QTest::mouseClick(&canvas, Qt::LeftButton, {}, {5, 300});
    CHECK(canvas.selection().isEmpty());
    shown.drag({5, canvas.rectOf(shown.node("b")).top()}, {800, canvas.rectOf(shown.node("b")).top() + 20},
               Qt::ShiftModifier);
    CHECK(canvas.selection().nodes == std::vector{shown.node("b"), shown.node("c")});
}

TEST_CASE("A drag between ports asks for a rewiring, in either direction", "[canvas]") {
    Shown shown(diamond());
    std::vector<std::pair<Use, ValueId>> asked;
    QObject::connect(&shown.canvas, &Canvas::rewireRequested,
                     [&](Use use, ValueId value) { asked.emplace_back(use, value); });
    const Use use{shown.node("d"), shown.model->entry, 1};
    const ValueId a = findValue(*shown.model, "a_out");
    shown.drag(shown.canvas.portOf(use), shown.at("a"));
    shown.drag(shown.canvas.portOf(a), shown.canvas.portOf(use));
    shown.drag(shown.canvas.portOf(use), {5, 5});
    CHECK(asked == std::vector{std::pair(use, a), std::pair(use, a)});
}

TEST_CASE("A drag pans, and the wheel zooms about the cursor", "[canvas]") {
    Shown shown(diamond());
    const QPointF before = shown.canvas.rectOf(shown.node("a")).center();
    shown.drag({10, 300}, {50, 330});
    const QPointF cursor = shown.canvas.rectOf(shown.node("a")).center();
    CHECK(distance(cursor, before + QPointF(40, 30)) < 1);

    QWheelEvent wheel(cursor, cursor, {}, {0, 240}, Qt::NoButton, Qt::ControlModifier, Qt::NoScrollPhase, false);
    QApplication::sendEvent(&shown.canvas, &wheel);
    CHECK(shown.canvas.viewport().zoom > 1.2);
    CHECK(distance(shown.canvas.rectOf(shown.node("a")).center(), cursor) < 1);
    shown.press(Qt::Key_Space);
    CHECK(distance(shown.canvas.rectOf(shown.node("a")).center(), before) < 1);
}

TEST_CASE("A group that opens comes to the middle, and folds in place", "[canvas]") {
    Shown shown(test::layeredModel(32));
    const GroupId repeat = shown.canvas.foldedGroupOf(shown.node("/layers.7/mlp/Relu"));
    REQUIRE(repeat);
    const QRectF folded = shown.canvas.rectOf(repeat);
    const QPoint title = (folded.topLeft() + QPointF(60, 14)).toPoint();
    QTest::mouseClick(&shown.canvas, Qt::LeftButton, {}, title);
    CHECK(shown.canvas.selectedGroup() == repeat);
    QTest::mouseDClick(&shown.canvas, Qt::LeftButton, {}, title);
    shown.settle();
    REQUIRE(shown.canvas.isOpen(repeat));
    const QRectF opened = shown.canvas.rectOf(repeat);
    CHECK(std::abs(opened.center().x() - 450) < 1);
    CHECK((opened.top() > 0 && opened.top() < 50));

    const GroupId layer = shown.canvas.foldedGroupOf(shown.node("/layers.1/mlp/Relu"));
    QTest::mouseDClick(&shown.canvas, Qt::LeftButton, {},
                       (shown.canvas.rectOf(layer).topLeft() + QPointF(60, 14)).toPoint());
    shown.settle();
    CHECK(distance(shown.canvas.rectOf(layer).center(), {450, 350}) < 1);

    const QPointF corner = shown.canvas.rectOf(layer).topLeft();
    QTest::mouseDClick(&shown.canvas, Qt::LeftButton, {}, (corner + QPointF(40, 10)).toPoint());
    shown.settle();
    CHECK_FALSE(shown.canvas.isOpen(layer));
    CHECK(distance(shown.canvas.rectOf(layer).topLeft(), corner) < 1);
}

TEST_CASE("An edit leaves the view and the folds as they are", "[canvas]") {
    Shown shown(test::layeredModel(32));
    shown.reveal("/layers.20/mlp/Tanh");
    shown.canvas.setSelection(Selection::of(shown.node("/layers.20/mlp/Tanh")));
    const QRectF before = shown.canvas.rectOf(shown.node("/layers.20/mlp/Tanh"));
    REQUIRE(QRectF(shown.canvas.rect()).contains(before));

    Model edited = *shown.model;
    const NodeId relu = shown.node("/layers.20/mlp/Relu");
    const NodeId added = edited.addNode(edited.entry, {.op = "Softplus", .inputs = edited[relu].inputs});
    edited.setInput(relu, 0, edited.addResult(added, "added"));
    shown.canvas.updateModel(std::make_shared<const Model>(edited));
    shown.settle();
    CHECK(distance(shown.canvas.rectOf(shown.node("/layers.20/mlp/Tanh")).center(), before.center()) < 1);
    CHECK(shown.canvas.groups()->groupOf(added) == shown.canvas.groups()->groupOf(relu));
    CHECK_FALSE(shown.canvas.foldedGroupOf(added));
    CHECK(shown.canvas.foldedGroupOf(shown.node("/layers.21/mlp/Relu")));
    CHECK_FALSE(shown.canvas.rectOf(shown.node("/layers.21/mlp/Relu")) ==
                shown.canvas.rectOf(shown.node("/layers.22/mlp/Relu")));
}

TEST_CASE("The keyboard walks along edges and across rows", "[canvas]") {
    Shown shown(diamond());
    shown.press(Qt::Key_Home);
    shown.press(Qt::Key_Down);
    CHECK(shown.canvas.selection().node() == shown.node("a"));
    shown.canvas.setSelection(Selection::of(shown.node("b")));
    shown.press(shown.at("c").x() > shown.at("b").x() ? Qt::Key_Right : Qt::Key_Left);
    CHECK(shown.canvas.selection().node() == shown.node("c"));
    shown.press(Qt::Key_Up);
    CHECK(shown.canvas.selection().node() == shown.node("a"));
    shown.press(Qt::Key_K, Qt::ControlModifier);
    CHECK(shown.canvas.rectOf(shown.node("d")).left() > shown.canvas.rectOf(shown.node("b")).right());
    shown.press(Qt::Key_Escape);
    CHECK(shown.canvas.selection().isEmpty());
}

TEST_CASE("Tracing dims all else, and a neighbourhood hides it", "[canvas]") {
    Shown shown(test::layeredModel(3));
    shown.reveal("/layers.1/mlp/Tanh");
    shown.canvas.setSelection(Selection::of(shown.node("/layers.1/mlp/Tanh")));
    const QColor activation = PictureStyle::of(shown.canvas.palette()).fill(OperatorKind::Activation);
    shown.press(Qt::Key_U);
    CHECK(shown.colorIn("/layers.1/mlp/Relu") == activation);
    CHECK(shown.colorIn("/layers.1/mlp/Sigmoid") != activation);

    const Viewport before = shown.canvas.viewport();
    shown.press(Qt::Key_N);
    CHECK(shown.canvas.groups()->order().size() == 6);
    shown.press(Qt::Key_Escape);
    CHECK(shown.canvas.groups()->order().size() == 38);
    CHECK(distance(shown.canvas.viewport().center, before.center) < 1);
}

TEST_CASE("A nested graph is entered from its row, and marks within it show on its owner", "[canvas]") {
    test::Sketch sketch;
    const ValueId x = sketch.input("x");
    const ValueId result = sketch.node("If", {sketch.input("condition")}, "branch");
    const GraphId main = std::exchange(sketch.graph, sketch.model.addSubgraph(sketch.producer(result), "then_branch"));
    sketch.finish(sketch.node("Relu", {x}, "inner"));
    const GraphId branch = std::exchange(sketch.graph, main);
    Shown shown(sketch.finish(result));

    const QRectF owner = shown.canvas.rectOf(shown.node("branch"));
    shown.canvas.setRunMarks({.failed = shown.node("inner")});
    CHECK(shown.canvas.grab().toImage().pixelColor((QPointF(owner.left() - 3, owner.center().y())).toPoint()) ==
          PictureStyle::of(shown.canvas.palette()).error);

    const QSignalSpy entered(&shown.canvas, &Canvas::graphEntered);
    QTest::mouseClick(&shown.canvas, Qt::LeftButton, {}, QPointF(owner.center().x(), owner.bottom() - 10).toPoint());
    shown.settle();
    CHECK(shown.canvas.shownGraph() == branch);
    CHECK(entered.size() == 1);
    CHECK_FALSE(shown.canvas.rectOf(x).isNull());
}

TEST_CASE("An overlay is summed on a folded group", "[canvas]") {
    Shown shown(test::layeredModel(32));
    shown.canvas.action(Canvas::Action::ParameterOverlay)->trigger();
    const test::TemporaryFolder folder;
    shown.canvas.exportPicture(folder / "view.svg", false);
    // 32 layers of two 8×8 weights.
    CHECK(test::readFile(folder / "view.svg").find(">4.1 k<") != std::string::npos);
}

TEST_CASE("Cancelling a layout keeps the picture on screen", "[canvas]") {
    Shown shown(test::layeredModel(32));
    const GroupId repeat = shown.canvas.foldedGroupOf(shown.node("/layers.7/mlp/Relu"));
    shown.canvas.action(Canvas::Action::UnfoldAll)->trigger();
    CHECK(shown.canvas.isBusy());
    shown.canvas.cancelLayout();
    CHECK_FALSE(shown.canvas.isBusy());
    CHECK_FALSE(shown.canvas.isOpen(repeat));
}

TEST_CASE("Cancelling the layout of an edited model leaves no outdated picture", "[canvas]") {
    Shown shown(diamond());
    shown.canvas.updateModel(std::make_shared<const Model>(*shown.model));
    shown.canvas.cancelLayout();
    CHECK(shown.canvas.rectOf(shown.node("a")).isNull());
    QTest::mouseClick(&shown.canvas, Qt::LeftButton);
    shown.settle();
    CHECK_FALSE(shown.canvas.rectOf(shown.node("a")).isNull());
}
