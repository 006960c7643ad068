#include "core/edit/edit.h"
#include "core/formats/literal.h"
#include "core/formats/read.h"
#include "core/ir/elements.h"
#include "core/ir/traversal.h"
#include "core/run/blocking_run.h"
#include "tests/app/window/driver.h"
#include "widgets/common/plain_text.h"
#include "widgets/debugger/debugger.h"

#include <QtWidgets>

namespace graphloupe {
namespace {

/// y = −|x + w·w|, with w·w = [1, 4, 9].
struct OpenFormula {
    using Numbers = std::vector<double>;

    OpenFormula() { app.drop(file); }

    /// The entry of a menu or menu bar with that text, which must be there.
    static QAction& entryOf(const QWidget& menu, const QString& text) {
        const QList<QAction*> entries = menu.actions();
        const auto found =
            std::ranges::find(entries, text, [](const QAction* action) { return action->text().remove(u'&'); });
        INFO(text.toStdString());
        REQUIRE(found != entries.end());
        return **found;
    }

    QAction& editEntry(const QString& submenu, const QString& text) const {
        return entryOf(*entryOf(*entryOf(*app.window.menuBar(), "Edit").menu(), submenu).menu(), text);
    }

    /// Clicks Edit, then the submenu, then the entry.
    void chooseFromEditMenu(const QString& submenu, const QString& text) {
        app.activate();
        QMenuBar& bar = *app.window.menuBar();
        QAction* entry = &entryOf(bar, "Edit");
        QTest::mouseClick(&bar, Qt::LeftButton, {}, bar.actionGeometry(entry).center());
        for (const QString& next : {submenu, text}) {
            QMenu& menu = *entry->menu();
            REQUIRE(test::eventually([&] { return menu.isVisible(); }));
            entry = &entryOf(menu, next);
            REQUIRE(entry->isEnabled());
            QTest::mouseClick(&menu, Qt::LeftButton, {}, menu.actionGeometry(entry).center());
        }
    }

    /// A file dialog may block its caller, so it is answered from a timer.
    void answerNextFileDialog(const std::filesystem::path& path) {
        auto* timer = new QTimer(&app.window);
        QObject::connect(timer, &QTimer::timeout, [timer, path] {
            if (auto* dialog = qobject_cast<QFileDialog*>(QApplication::activeModalWidget())) {
                timer->stop();
                auto* name = dialog->findChild<QLineEdit*>("fileNameEdit");
                name->setText(toQString(path));
                QTest::keyClick(name, Qt::Key_Return);
            }
        });
        timer->start(5);
    }

    void clickNode(std::string_view name) const {
        const QRectF box = app.canvas().rectOf(findNode(app.model(), name));
        QTest::mouseClick(&app.canvas(), Qt::LeftButton, {}, (box.topLeft() + QPointF(24, 10)).toPoint());
        REQUIRE(app.document().navigation().selection().node() == findNode(app.model(), name));
    }

    static Numbers outputOf(const Model& model, const std::string& input, std::string_view literal) {
        RunSetup setup;
        setup.inputs[input] = parseLiteral(literal, Type::tensor(DType::Float32));
        const std::vector<Datum> outputs = runModel(std::make_shared<const Model>(model), setup);
        REQUIRE(outputs.size() == 1);
        return toDoubles(outputs[0].tensor());
    }

    test::Driver app;
    std::filesystem::path file = app.folder.write("formula.onnxtxt", R"(<ir_version: 9, opset_import: ["" : 18]>
        formula (float[3] x) => (float[3] y) <float[3] w = {1, 2, 3}> {
            square = Mul(w, w)
            sum = Add(x, square)
            size = Abs(sum)
            y = Neg(size)
        })");
};

} // namespace

TEST_CASE_METHOD(OpenFormula, "A value is frozen with the numbers that the run gave it", "[window][commands]") {
    app.goTo("op:Mul");
    CHECK_FALSE(editEntry("Value", "Freeze as in This Run").isEnabled());
    app.press("F5");
    REQUIRE(test::eventually([&] { return app.view().debugger().hasValue(findValue(app.model(), "y")); }));

    app.goTo("op:Mul");
    chooseFromEditMenu("Value", "Freeze as in This Run");
    REQUIRE(test::eventually([&] { return app.document().storage().isModified(); }));
    app.settle();
    const Datum* frozen = constantOf(app.model(), app.model()[findNode(app.model(), "sum")].inputs[1]);
    REQUIRE(frozen != nullptr);
    CHECK(toDoubles(frozen->tensor()) == Numbers{1, 4, 9});
    CHECK(outputOf(app.model(), "x", "[1, -10, 0]") == Numbers{-2, -6, -9});
}

TEST_CASE_METHOD(OpenFormula, "The batch is made dynamic, with the constants that held it", "[window][commands]") {
    app.drop(app.folder.write("rows.onnxtxt", R"(<ir_version: 9, opset_import: ["" : 18]>
        rows (float[1, 2, 2] x) => (float[1] y) <int64[2] flat = {1, 4}, int64[1] last = {1}> {
            row = Reshape(x, flat)
            y = ReduceSum <keepdims = 0> (row, last)
        })"));
    chooseFromEditMenu("Model", "Make Batch Dynamic");
    app.click("Keep");
    app.settle();
    CHECK(typeText(app.model()[findValue(app.model(), "y")].type) == "float32[batch]");
    CHECK(outputOf(app.model(), "x", "[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]") == Numbers{10, 26});
    CHECK_FALSE(editEntry("Model", "Make Batch Dynamic").isEnabled());
}

TEST_CASE_METHOD(OpenFormula, "What lies between two values is extracted as a model", "[window][commands]") {
    chooseFromEditMenu("Model", "Extract Between Values…");
    CHECK(app.find<QLineEdit>("Inputs").text() == "x");
    CHECK(app.find<QLineEdit>("Outputs").text() == "y");
    app.type("sum");
    app.press("Tab");

    app.answer("nowhere");
    REQUIRE(QApplication::activeModalWidget() != nullptr);
    CHECK(app.shows("nowhere"));

    app.answer("size");
    REQUIRE(test::eventually([&] { return app.window.workspace().currentView() && nodeCount(app.model()) == 1; }));
    const Graph& graph = app.model()[app.model().entry];
    CHECK(graph.inputs == std::vector{findValue(app.model(), "sum")});
    CHECK(graph.outputs == std::vector{findValue(app.model(), "size")});
    CHECK(outputOf(app.model(), "sum", "[-1, 2, -3]") == Numbers{1, 2, 3});
    CHECK(nodeCount(readModel(file)) == 4);
}

TEST_CASE_METHOD(OpenFormula, "The saved history replays to the same model", "[window][commands]") {
    CHECK_FALSE(editEntry("Edit Script", "Save the History As…").isEnabled());
    const auto bypass = [&](std::string_view node) {
        clickNode(node);
        app.press("Ctrl+Shift+B");
        app.settle();
    };
    bypass("size");
    app.goTo("name:^x$");
    app.canvas().setFocus();
    app.press("F2");
    app.answer("offset");
    // An edit that was undone is no part of the script.
    bypass("sum");
    app.press("Ctrl+Z");
    app.settle();

    const std::filesystem::path scriptFile = app.folder / "history.json";
    answerNextFileDialog(scriptFile);
    chooseFromEditMenu("Edit Script", "Save the History As…");
    REQUIRE(test::eventually([&] { return exists(scriptFile); }));

    const std::vector<Edit> script = parseEditScript(test::readFile(scriptFile));
    CHECK(script.size() == 2);
    for (const Model& model : {app.model(), applyEdits(readModel(file), script)}) {
        CHECK(nodeCount(model) == 3);
        CHECK(outputOf(model, "offset", "[1, -10, 0]") == Numbers{-2, 6, -9});
    }
}

} // namespace graphloupe
