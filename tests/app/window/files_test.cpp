#include "app/window/recovery.h"
#include "app/window/settings.h"
#include "app/window/tab.h"
#include "core/edit/edits.h"
#include "core/formats/read.h"
#include "tests/app/window/driver.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/banner.h"

#include <QtWidgets>

using namespace graphloupe;
using test::eventually;

namespace {

void renameOutput(test::Driver& app, const QString& from, const QString& to) {
    app.goTo("name:^" + from + '$');
    app.fill("Name", to);
    app.canvas().setFocus();
}

std::string outputName(const Model& model) {
    return model[model[model.entry].outputs.at(0)].name;
}

/// Copies the open document's recovery folder without its lock, which is what a crash leaves.
void leaveAsAfterCrash(const std::function<bool(const QByteArray&)>& isWritten) {
    const QDir root(LostWork::root());
    QString folder;
    REQUIRE(eventually([&] {
        folder = root.filePath(root.entryList(QDir::Dirs | QDir::NoDotAndDotDot).value(0));
        QFile record(folder + "/recovery.json");
        return record.open(QIODevice::ReadOnly) && isWritten(record.readAll());
    }));
    CHECK(LostWork::findAll().empty());
    std::filesystem::copy(toPath(folder), toPath(root.filePath("crashed")));
    QFile::remove(root.filePath("crashed/lock"));
}

} // namespace

TEST_CASE("A file that is no model gets a tab that says why", "[window]") {
    test::Driver app;
    app.drop(app.folder.write("nothing.onnx", ""));
    CHECK(app.window.workspace().currentTab()->error().contains("empty"));
    app.copyOfExample();
    std::filesystem::rename(app.folder / "spotter.onnx", app.folder / "nothing.onnx");
    app.click("Try Again");
    app.settle();
    CHECK(outputName(app.model()) == "keyword");
    CHECK(settings::recentFiles().front() == toQString(app.folder / "nothing.onnx"));
    app.press("Ctrl+W");
    app.press("Ctrl+1");
    app.settle();
    CHECK(app.document().title() == "nothing.onnx");
}

TEST_CASE("Closing with unsaved edits asks", "[window]") {
    test::Driver app;
    const std::filesystem::path file = app.copyOfExample();
    app.drop(file);
    renameOutput(app, "keyword", "word");

    app.answerNextBox(QMessageBox::Cancel);
    CHECK_FALSE(app.window.close());
    CHECK(app.boxText.contains("spotter.onnx"));

    const bool saves = GENERATE(true, false);
    app.answerNextBox(saves ? QMessageBox::Save : QMessageBox::Discard);
    app.window.close();
    REQUIRE(eventually([&] { return !app.window.isVisible(); }));
    CHECK(outputName(readModel(file)) == (saves ? "word" : "keyword"));
}

TEST_CASE("A file that changes on disk offers a reload, but not after a save", "[window]") {
    test::Driver app;
    const std::filesystem::path file = app.copyOfExample();
    app.drop(file);
    renameOutput(app, "keyword", "word");
    app.press("Ctrl+S");
    app.settle();
    CHECK_FALSE(app.document().storage().hasChangedOnDisk());

    app.copyOfExample();
    app.click("Reload");
    app.settle();
    CHECK(outputName(app.model()) == "keyword");
}

TEST_CASE("Unsaved edits are offered back after a crash", "[window]") {
    const test::TemporaryFolder folder;
    const auto file =
        folder.write("m.onnx", test::readFile(test::projectPath("resources/examples/keyword_spotter.onnx")));
    const bool undonePastSave = GENERATE(false, true);
    {
        test::Driver app;
        app.drop(file);
        renameOutput(app, "keyword", "word");
        if (undonePastSave) {
            renameOutput(app, "word", "saved");
            app.press("Ctrl+S");
            app.settle();
            app.press("Ctrl+Z");
        }
        leaveAsAfterCrash([&](const QByteArray& record) { return record.contains("script") != undonePastSave; });
    }
    test::Driver app;
    app.window.offerLostWork();
    app.click("Recover");
    app.settle();
    CHECK(outputName(app.model()) == "word");
    CHECK(app.document().storage().isModified());
    CHECK(LostWork::findAll().empty());

    app.press("Ctrl+S");
    app.settle();
    CHECK(outputName(readModel(file)) == "word");
    CHECK(QDir(LostWork::root()).isEmpty());
}

TEST_CASE("A pass that measured the user's inputs is recovered as it turned out", "[window]") {
    const test::TemporaryFolder folder;
    const auto file =
        folder.write("m.onnx", test::readFile(test::projectPath("resources/examples/keyword_spotter.onnx")));
    {
        test::Driver app;
        app.drop(file);
        app.document().repeat("To half", {edits::runPass("convert-precision", {{"to", Datum::ofString("float16")}})});
        app.settle();
        leaveAsAfterCrash([](const QByteArray& record) { return !record.contains("script"); });
    }
    test::Driver app;
    app.window.offerLostWork();
    app.click("Recover");
    app.settle();
    CHECK(std::ranges::any_of(app.model()[app.model().entry].nodes,
                              [&](NodeId node) { return app.model()[node].op == "Cast"; }));
    app.press("Ctrl+S");
    app.settle();
    CHECK(QDir(LostWork::root()).isEmpty());
}

TEST_CASE("Unsaved edits outlast a file that is cut short and then exported again", "[window]") {
    test::Driver app;
    const std::filesystem::path file = app.copyOfExample();
    app.drop(file);
    renameOutput(app, "keyword", "word");
    std::filesystem::resize_file(file, 0);
    app.click("Reload and Keep My Edits");
    app.settle();
    CHECK(app.view().banner().text().startsWith("Nothing was changed"));
    CHECK(outputName(app.model()) == "word");

    app.copyOfExample();
    app.click("Reload and Keep My Edits");
    app.settle();
    CHECK(outputName(*app.document().history().original()) == "keyword");
    app.press("Ctrl+S");
    app.settle();
    CHECK(outputName(readModel(file)) == "word");
}

TEST_CASE("Unsaved edits outlast an exception that ends the window", "[window]") {
    try {
        test::Driver app;
        app.drop(app.copyOfExample());
        renameOutput(app, "keyword", "word");
        const QDir root(LostWork::root());
        REQUIRE(eventually([&] {
            return root.exists(QDir(root.path()).entryList(QDir::Dirs | QDir::NoDotAndDotDot).value(0) +
                               "/recovery.json");
        }));
        throw std::bad_alloc();
    } catch (const std::bad_alloc&) {
        const std::vector<LostWork> lost = LostWork::findAll();
        REQUIRE(lost.size() == 1);
        lost.front().discard();
    }
}

TEST_CASE("Text that is still being typed is saved, and asked about on closing", "[window]") {
    test::Driver app;
    const std::filesystem::path file = app.copyOfExample();
    app.drop(file);
    app.goTo("name:^keyword$");
    app.find<QLineEdit>("Name").setFocus();
    app.type("word");
    if (GENERATE(true, false)) {
        app.press("Ctrl+S");
        app.settle();
    } else {
        app.answerNextBox(QMessageBox::Save);
        app.press("Ctrl+W");
        REQUIRE(eventually([&] { return app.window.workspace().tabs().empty(); }));
    }
    CHECK(outputName(readModel(file)) == "word");
}

TEST_CASE("An edit that goes by an id is not replayed on a file that was saved since", "[window]") {
    test::Driver app;
    app.drop(app.copyOfExample());
    const auto renameById = [&](const std::string& name) {
        app.document().edit("Rename", [name](const Model& model) {
            return parseEditScript(R"({"version": 1, "edits": [{"op": "rename", "value": {"id": )" +
                                   std::to_string(model[model.entry].outputs[0].index) + R"(}, "to": ")" + name +
                                   "\"}]}");
        });
        app.settle();
        REQUIRE(outputName(app.model()) == name);
    };
    renameById("first");
    CHECK(app.document().storage().editsSinceSave().has_value());
    app.press("Ctrl+S");
    app.settle();
    renameById("second");
    CHECK_FALSE(app.document().storage().editsSinceSave().has_value());
}
