#include "app/window/panel_layout.h"
#include "core/ir/traversal.h"
#include "tests/app/window/driver.h"
#include "widgets/controls/banner.h"
#include "widgets/source/source_pane.h"

#include <QAbstractItemModelTester>
#include <QSignalSpy>
#include <QtWidgets>

using namespace graphloupe;
using test::eventually;

namespace {

const std::string branches = R"(graph(%x : Tensor, %flag : bool):
  %a : Tensor = aten::relu(%x)
  %y : Tensor = prim::If(%flag)
    block0():
      %b : Tensor = aten::neg(%a)
      -> (%b)
    block1():
      -> (%a)
  return (%y)
)";

void clickRow(QAbstractItemView& view, const QModelIndex& index) {
    QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, view.visualRect(index).center());
}

} // namespace

TEST_CASE("The four samples open from the clipboard", "[window]") {
    const auto [name, nodes] = GENERATE(table<std::string, std::size_t>({{"onnx_text_pasted.txt", 4},
                                                                         {"torchscript_pasted.txt", 325},
                                                                         {"torch_mlir_pass_dump.txt", 156},
                                                                         {"mindspore_pasted.txt", 11}}));
    const std::string text = test::readFile(test::sharedPath("samples/" + name));
    test::Driver app;
    app.paste(text);
    CHECK(nodeCount(app.model()) == nodes);

    const NodeId last = app.model()[app.model().entry].nodes.back();
    SourcePane& source = app.find<SourcePane>();
    source.showSpan(app.model()[last].span);
    QTest::mouseClick(source.viewport(), Qt::LeftButton, {}, source.positionOf(app.model()[last].span));
    CHECK(app.document().navigation().selection().node() == last);
}

TEST_CASE("The source pane and the graph follow each other, and Back returns", "[window]") {
    test::Driver app;
    app.paste(branches);
    SourcePane& source = app.find<SourcePane>();
    const NodeId relu = findNode(app.model(), "a");
    const NodeId neg = findNode(app.model(), "b");

    QTest::mouseClick(&app.canvas(), Qt::LeftButton, {}, app.canvas().rectOf(relu).center().toPoint());
    CHECK(source.highlightedText() == "%a : Tensor = aten::relu(%x)");

    QTest::mouseClick(source.viewport(), Qt::LeftButton, {}, source.positionOf(app.model()[neg].span));
    app.settle();
    CHECK(app.canvas().shownGraph() == app.model()[neg].graph);
    CHECK(app.canvas().selection().node() == neg);

    app.press("Alt+Left");
    CHECK(app.document().navigation().selection().node() == relu);
    app.press("Alt+Right");
    CHECK(app.document().navigation().selection().node() == neg);
    app.press("Alt+Up");
    CHECK(app.document().navigation().selection().node() == findNode(app.model(), "y"));
    CHECK(app.canvas().shownGraph() == app.model().entry);
}

TEST_CASE("A long hex literal takes a few rows of the source pane, and is copied whole", "[window]") {
    const std::string digits(80'000, 'A');
    test::Driver app;
    app.paste(fmt::format(R"(func.func @f() -> !torch.vtensor<[10000],f32> {{
  %0 = torch.vtensor.literal(dense<"0x{}"> : tensor<10000xf32>) : !torch.vtensor<[10000],f32>
  return %0 : !torch.vtensor<[10000],f32>
}})",
                          digits));
    SourcePane& source = app.find<SourcePane>();
    CHECK(source.verticalScrollBar()->maximum() == 0);
    source.showSpan(app.model()[app.model()[app.model().entry].nodes.at(0)].span);
    CHECK(source.highlightedText().contains(QString::fromStdString(digits)));
}

TEST_CASE("A log offers its dumps by pass name", "[window]") {
    const auto dump = [](const char* pass, const char* op) {
        return fmt::format("// -----// IR Dump After {} //----- //\n"
                           "func.func @f(%x: !torch.vtensor<[2],f32>) -> !torch.vtensor<[2],f32> {{\n"
                           "  %0 = torch.aten.{} %x : !torch.vtensor<[2],f32> -> !torch.vtensor<[2],f32>\n"
                           "  return %0 : !torch.vtensor<[2],f32>\n}}\n\n",
                           pass, op);
    };
    test::Driver app;
    app.paste(dump("Inliner", "relu") + dump("Canonicalizer", "tanh"));
    app.click("Choose a Dump…");
    app.answer("canon");
    CHECK(app.model()[findNode(app.model(), "0")].op == "torch.aten.tanh");
}

TEST_CASE("A failed analysis opens on its node, with the error", "[window]") {
    test::Driver app;
    app.drop(test::sharedPath("corpus/mindspore/ir_v21_docs_analyze_fail.ir"));
    REQUIRE(app.model().focus);
    CHECK(app.document().navigation().selection().node() == app.model().focus);
    CHECK_FALSE(app.view().banner().text().isEmpty());
}

TEST_CASE("A problem leads to its node", "[window]") {
    test::Driver app;
    app.paste(R"(<ir_version: 8, opset_import: ["" : 17]>
        g (float[2] x) => (float[2] y) { a = Relu(x)  y = Add(a, gone) })");
    QListView& problems = app.find<QListView>("Problems");
    CHECK(problems.model()->index(0, 0).data().toString().contains("gone"));
    clickRow(problems, problems.model()->index(0, 0));
    CHECK(app.document().navigation().selection().node() == findNode(app.model(), "y"));
}

TEST_CASE("The outline and the summary show the canvas's groups", "[window]") {
    test::Driver app;
    app.drop(app.copyOfExample());
    QTreeView& outline = app.find<QTreeView>("Outline");
    const QAbstractItemModelTester tester(outline.model());
    const QModelIndex head = outline.model()->match(outline.model()->index(0, 0), Qt::DisplayRole, "head").value(0);
    clickRow(outline, head);
    CHECK(app.document().navigation().selection().nodes.size() == 3);

    // Gemm's 24×6 weights and 6 biases.
    app.press("Alt+3");
    CHECK(eventually([&] { return app.shows("150") && app.shows("144"); }));

    app.goTo("op:Einsum");
    app.press("Alt+1");
    CHECK(outline.currentIndex().data() == "Einsum");
    CHECK(outline.currentIndex().parent().data() == "attention");
}

TEST_CASE("Panels are remembered, and no key is taken twice", "[window]") {
    test::Driver app;
    app.paste(branches);
    app.press("Ctrl+B");
    app.drop(app.copyOfExample());
    CHECK_FALSE(app.view().panels().isShown(PanelLayout::Side::Left));
    app.command("Reset the Panels");
    CHECK(app.view().panels().isShown(PanelLayout::Side::Left));

    std::map<QString, const QAction*> owners;
    for (QList<QAction*> pending = app.window.menuBar()->actions(); !pending.empty();) {
        const QAction* action = pending.takeLast();
        pending += action->menu() ? action->menu()->actions() : QList<QAction*>();
        for (const QKeySequence& keys : action->shortcuts()) {
            INFO(keys.toString().toStdString());
            CHECK(owners.try_emplace(keys.toString(), action).first->second == action);
        }
    }
}

TEST_CASE("The canvas's keys and the window's keep out of each other's way", "[window]") {
    test::Driver app;
    app.drop(app.copyOfExample());
    app.canvas().setFocus();
    const Viewport saved = app.canvas().viewport();
    app.press("Ctrl+Alt+1");
    app.press("Ctrl++");
    REQUIRE(app.canvas().viewport() != saved);
    app.press("1");
    CHECK(app.canvas().viewport().zoom == saved.zoom);

    // S folds shape arithmetic on the canvas, and in the File menu it saves.
    const QSignalSpy saves(&app.document(), &Document::saveFinished);
    app.press("Alt+F");
    REQUIRE(eventually([] { return QApplication::activePopupWidget() != nullptr; }));
    QTest::keyClick(app.window.windowHandle(), Qt::Key_S);
    REQUIRE_FALSE(app.canvas().action(Canvas::Action::FoldShapeArithmetic)->isChecked());
    CHECK(eventually([&] { return saves.count() == 1; }));
}

TEST_CASE("The inspector folds away for the tensor panel, until it is asked for", "[window]") {
    test::Driver app;
    app.drop(app.copyOfExample());
    app.goTo("name:head.weight");
    const QWidget& tensor = app.find<QWidget>("Tensor panel");
    const QWidget& inspector = app.find<QWidget>("Inspector");
    const int together = tensor.height() + inspector.height();
    app.click("Fold this panel, for more room below");
    CHECK(eventually([&] { return tensor.height() == together; }));
    app.press("Alt+4");
    CHECK(eventually([&] { return inspector.isVisible() && tensor.height() < together - 100; }));
}
