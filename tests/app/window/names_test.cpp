#include "core/formats/read.h"
#include "core/formats/save.h"
#include "tests/app/window/driver.h"
#include "tests/widgets/seen.h"
#include "widgets/common/plain_text.h"
#include "widgets/compare/compare_window.h"
#include "widgets/debugger/debug_session.h"
#include "widgets/debugger/debugger.h"

#include <QXmlStreamReader>
#include <QtWidgets>

using namespace graphloupe;
using test::eventually;

namespace {

/// Odd names wherever a model can have a name. The last node has no kernel, so they get into messages too.
std::filesystem::path oddModel(const test::TemporaryFolder& folder) {
    const std::filesystem::path path = folder / "<b>x R&D.onnx";
    saveModel(readModelFromMemory(R"(
        <ir_version: 9, opset_import: ["" : 18, "<b>x</b>" : 1], producer_name: "<b>x</b>", metadata_props: ["<b>x</b>" : "<b>x</b>"]>
        "<b>x</b>" (float["<b>x</b>"] "<b>x</b>", float[1] "R&D") => (float[?] "=1+1") {
            ["<b>x R&D"] "a\"->b" = Add("<b>x</b>", "R&D")
            ["<b>x</b> R&D"] "=1+1" = "<b>x</b>"."<b>x</b>" <"<b>x</b>" = "<b>x</b>"> ("a\"->b")
        })"),
              path, formatNamed("onnx"));
    return path;
}

std::string textOf(const QStringList& lines) {
    return lines.join('\n').toStdString();
}

void visitPanels(test::Driver& app, const std::function<void()>& look) {
    for (const char* panel : {"Outline", "Search", "Summary", "History", "Inspector", "Problems", "Tensor", "Inputs",
                              "Call Stack", "Breakpoints", "Watches", "Profile"}) {
        INFO(panel);
        app.view().focusPanel(panel);
        app.settle();
        look();
    }
}

} // namespace

TEST_CASE("Names that look like markup stay text in the window", "[window]") {
    test::Driver app;
    app.drop(oddModel(app.folder));
    const auto look = [&] { CHECK(textOf(test::namesTakenForMarkup(app.window)) == ""); };
    CHECK(app.shows("<b>x R&D.onnx"));
    look();

    const ValueId input = findValue(app.model(), "<b>x</b>");
    CHECK(test::toolTipAt(app.canvas(), app.canvas().rectOf(input).center()).startsWith("<b>x</b>"));
    app.document().navigation().goTo(input);
    app.press("Shift+F9");
    app.press("F5");
    CHECK(eventually([&] { return app.document().navigation().selection().node() == findNode(app.model(), "=1+1"); }));
    app.press("F9");
    app.press("Ctrl+Return");
    app.fill("Name", "R&D <b>x</b>");
    visitPanels(app, look);

    app.document().navigation().goTo(findValue(app.model(), "a\"->b"));
    QContextMenuEvent byKeyboard(QContextMenuEvent::Keyboard, {}, {});
    QCoreApplication::sendEvent(&app.canvas(), &byKeyboard);
    CHECK(app.find<QMenu>().actions().at(0)->text() == "Go to Source: <b>x R&&D");
    look();
    app.find<QMenu>().close();

    app.answerNextBox(QMessageBox::Cancel);
    app.press("Ctrl+W");
    CHECK(app.boxText.contains("<b>x R&D.onnx"));
    app.press("Ctrl+S");
    CHECK(eventually([&] { return app.window.statusBar()->currentMessage().endsWith("<b>x R&D.onnx"); }));

    app.command("Compare With Saved");
    REQUIRE(eventually([&] { return app.find<CompareWindow>().comparison().isReady(); }));
    app.click("Map Inputs");
    CHECK(app.shows("<b>x</b>: float32"));
    look();
}

TEST_CASE("Names that look like markup stay text in exported pictures", "[window]") {
    test::Driver app;
    app.drop(oddModel(app.folder));
    app.canvas().exportPicture(app.folder / "a.svg", true);
    QXmlStreamReader svg(QByteArray::fromStdString(test::readFile(app.folder / "a.svg")));
    QStringList texts;
    while (!svg.atEnd()) {
        if (svg.readNext() == QXmlStreamReader::StartElement && (svg.name() == u"text" || svg.name() == u"title")) {
            texts << svg.readElementText();
        }
    }
    CHECK_FALSE(svg.hasError());
    for (const char* name : {"<b>x</b>", "=1+1", "R&D"}) {
        CHECK(texts.contains(name));
    }
}

TEST_CASE("Whatever takes the keyboard has a name for screen readers", "[window]") {
    test::Driver app;
    app.drop(app.copyOfExample());
    app.press("F8");
    REQUIRE(eventually([&] { return app.view().debugger().session().isAtRest(); }));
    app.press("Ctrl+Return");
    REQUIRE(eventually([&] { return app.shows("Kernel"); }));
    std::set<std::string> nameless;
    visitPanels(app, [&] {
        for (QWidget* widget : app.window.findChildren<QWidget*>()) {
            const bool takesKeys =
                widget->isVisible() && (widget->focusPolicy() & Qt::TabFocus) && !widget->focusProxy();
            if (takesKeys && QAccessible::queryAccessibleInterface(widget)->text(QAccessible::Name).isEmpty()) {
                nameless.insert(std::string(widget->metaObject()->className()) + " in " +
                                widget->parent()->metaObject()->className());
            }
        }
    });
    CHECK(nameless == std::set<std::string>{});
}
