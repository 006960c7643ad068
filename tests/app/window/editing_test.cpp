#include "core/formats/read.h"
#include "core/ir/elements.h"
#include "core/ir/traversal.h"
#include "tests/app/window/driver.h"
#include "widgets/controls/banner.h"
#include "widgets/editing/typed_text.h"

#include <QtWidgets>

#include <catch2/catch_all.hpp>

using namespace graphloupe;
using test::eventually;

namespace {

void drag(Canvas& canvas, QPointF from, QPointF to) {
    QTest::mousePress(&canvas, Qt::LeftButton, {}, from.toPoint());
    QTest::mouseMove(&canvas, ((from + to) / 2).toPoint());
    QTest::mouseMove(&canvas, to.toPoint());
    QTest::mouseRelease(&canvas, Qt::LeftButton, {}, to.toPoint());
}

} // namespace

TEST_CASE("A node is added, wired with the mouse, undone, redone and saved", "[window]") {
    test::Driver app;
    const auto file = app.folder.write("m.onnxtxt", R"(<ir_version: 8, opset_import: ["" : 17]>
        g (float[2] x) => (float[2] y) { a = Relu(x)  y = Neg(a) })");
    app.drop(file);
    const NodeId neg = findNode(app.model(), "y");
    const ValueId a = findValue(app.model(), "a");

    app.press("Ctrl+N");
    app.answer("Sigmoid");
    const NodeId added = app.document().navigation().selection().node();
    REQUIRE(app.model()[added].op == "Sigmoid");
    CHECK_FALSE(app.document().analysis().problems().empty());

    const auto wire = [&](NodeId node, ValueId value) {
        app.canvas().setViewport({app.canvas().viewport().center, 1});
        drag(app.canvas(), app.canvas().portOf(value), app.canvas().portOf(Use{node, app.model().entry, 0}));
        app.settle();
        REQUIRE(app.model()[node].inputs == std::vector{value});
    };
    wire(added, a);
    wire(neg, app.model()[added].outputs[0]);
    CHECK(app.document().analysis().problems().empty());

    app.press("Ctrl+Z");
    CHECK(app.model()[neg].inputs == std::vector{a});
    app.press("Ctrl+Y");
    app.answerNextBox(QMessageBox::Ok);
    app.press("Ctrl+S");
    REQUIRE(eventually([&] { return !app.document().storage().isModified(); }));

    const Model saved = readModel(file);
    std::vector<std::string> chain;
    for (ValueId value = saved[saved.entry].outputs[0]; saved[value].producer;
         value = saved[saved[value].producer].inputs[0]) {
        chain.push_back(saved[saved[value].producer].op);
    }
    CHECK(chain == std::vector<std::string>{"Neg", "Sigmoid", "Relu"});
}

TEST_CASE("A refused edit gives its reason and changes nothing", "[window]") {
    test::Driver app;
    app.drop(app.copyOfExample());
    app.goTo("op:Transpose");
    app.fill("perm", "0, two");
    CHECK(app.view().banner().text().startsWith("Nothing was changed"));
    CHECK(app.find<QLineEdit>("perm").text() == "0, two");
    const auto* refusal = app.window.findChild<QLabel*>("refusal");
    REQUIRE(refusal);
    CHECK(refusal->text().contains("two"));
    app.press("Esc");
    CHECK(app.find<QLineEdit>("perm").text() == "[0, 2, 1]");
    CHECK_FALSE(app.window.findChild<QLabel*>("refusal"));

    app.click("keys");
    app.canvas().setFocus();
    app.press("F2");
    app.answer("scores");
    CHECK(app.view().banner().text().contains("scores"));
    CHECK_FALSE(app.document().storage().isModified());
}

TEST_CASE("The inspector edits defaults, shapes and arguments", "[window]") {
    test::Driver app;
    app.drop(app.copyOfExample());
    app.goTo("op:Gemm");
    CHECK(app.find<QLineEdit>("alpha").placeholderText() == "1 (default)");
    app.fill("alpha", "2");
    CHECK(*app.model()[findNode(app.model(), "logits")].attribute("alpha") == Datum::ofFloat(2));

    app.goTo("op:Pad");
    app.fill("pads", "0, 0, 0, 0, 8, 0");
    app.goTo("spectrogram");
    app.fill("Shape", "3, 12, 20");
    CHECK(shapeText(*app.document().analysis().typeOf(findValue(app.model(), "padded")).shape) == "3×20×24");

    app.press("Alt+5");
    QListView& history = app.find<QListView>("History");
    REQUIRE(history.model()->rowCount() == 4);
    QTest::mouseClick(history.viewport(), Qt::LeftButton, {},
                      history.visualRect(history.model()->index(0, 0)).center());
    CHECK_FALSE(app.document().storage().isModified());
}

TEST_CASE("Nodes are bypassed, deleted, and copied into another tab with their weights", "[window]") {
    test::Driver app;
    app.drop(app.copyOfExample());
    const std::size_t nodes = nodeCount(app.model());
    app.goTo("op:Tanh");
    app.press("Ctrl+Shift+B");
    app.settle();
    CHECK(app.model()[findNode(app.model(), "padded")].inputs[0] == findValue(app.model(), "projected"));

    app.goTo("op:Gemm");
    const Tensor weight = constantOf(app.model(), findValue(app.model(), "head.weight"))->tensor();
    app.press("Ctrl+C");
    app.press("Backspace");
    CHECK(nodeCount(app.model()) == nodes - 1);
    app.goTo("op:Gemm");
    app.press("Shift+Del");
    app.settle();
    CHECK(nodeCount(app.model()) == nodes - 3);

    app.drop(app.folder.write("other.onnxtxt", R"(<ir_version: 8, opset_import: ["" : 17]>
        g (float[2] x) => (float[2] y) { y = Neg(x) })"));
    app.press("Ctrl+V");
    app.settle();
    const Node& pasted = app.model()[app.document().navigation().selection().node()];
    CHECK(pasted.op == "Gemm");
    CHECK(sameTensor(constantOf(app.model(), pasted.inputs[1])->tensor(), weight));

    app.command("Remove Dead Nodes");
    app.click("Keep");
    app.settle();
    CHECK(nodeCount(app.model()) == 1);
    app.command("Convert the Opset");
    app.answer("19");
    app.click("Keep");
    app.settle();
    CHECK(opsetVersion(app.model(), app.model().entry, "") == 19);
}

TEST_CASE("What a field shows reads back as the same thing", "[window]") {
    const std::vector<std::int64_t> ints{1, -2};
    const Datum datum =
        GENERATE_REF(Datum::ofInt(-3), Datum::ofFloat(0.5), Datum::ofString("a,1 \"b\""), Datum::ofInts(ints),
                     Datum::ofBool(true), Datum(), Datum::ofTensor(tensorFromInts(DType::Int32, {2}, ints)),
                     Datum::ofTensor(filledTensor(DType::Float32, {}, 0.23).loaded()));
    CHECK(parseField(fieldText(datum), datum.type()) == datum);
    CHECK(fieldText(Datum::ofFloat(1e-5F)) == "1e-05");

    const Shape shape{{.symbol = "max"}, {3}, {}};
    CHECK(parseShapeField(shapeFieldText(shape)) == shape);
    CHECK(parseShapeField("2x3") == Shape{{2}, {3}});
    CHECK(parseShapeField("[]") == Shape{});
    CHECK_FALSE(parseShapeField(" "));
}

TEST_CASE("The wheel over a dtype converts nothing", "[window]") {
    test::Driver app;
    app.drop(app.copyOfExample());
    app.goTo("spectrogram");
    QComboBox& dtype = app.find<QComboBox>("Dtype");
    QWheelEvent turn({5, 5}, dtype.mapToGlobal(QPointF(5, 5)), {}, {0, -120}, {}, {}, Qt::NoScrollPhase, false);
    QCoreApplication::sendEvent(&dtype, &turn);
    app.settle();
    CHECK_FALSE(app.document().storage().isModified());
}
