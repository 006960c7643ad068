// The files under stored/ were written by the release that their folder names, on the example model.
#include "app/window/recovery.h"
#include "app/window/settings.h"
#include "core/edit/edit.h"
#include "core/formats/read.h"
#include "core/run/blocking_run.h"
#include "tests/app/window/driver.h"
#include "widgets/common/plain_text.h"
#include "widgets/debugger/run_choices.h"

#include <QScopeGuard>
#include <QSettings>

using namespace graphloupe;

namespace {

std::filesystem::path storedFile(const char* name) {
    return test::projectPath("tests/app/window/stored/0.1") / name;
}

std::filesystem::path exampleFile() {
    return test::projectPath("resources/examples/keyword_spotter.onnx");
}

void checkStoredEdits(const Model& model) {
    CHECK(model[findNode(model, "norm")].op == "LayerNormalization");
    CHECK(model[model[model.entry].outputs.at(1)].name == "normed");
    CHECK(opsetVersion(model, model.entry, "") == 21);
}

} // namespace

TEST_CASE("An edit script of release 0.1 applies", "[window]") {
    const EditContext context{.evaluate = [](const Snapshot& model, Progress&) { return runModel(model, {}); }};
    checkStoredEdits(
        applyEdits(readModel(exampleFile()), parseEditScript(test::readFile(storedFile("edits.json"))), context));
}

TEST_CASE("A recovery file of release 0.1 is recovered", "[window]") {
    const std::filesystem::path folder = toPath(LostWork::root()) / "released";
    std::filesystem::create_directories(folder);
    std::filesystem::copy(storedFile("recovery.json"), folder);
    std::filesystem::copy(exampleFile(), folder / "pasted");
    test::Driver app;
    app.window.offerLostWork();
    app.click("Recover");
    REQUIRE(test::eventually([&] {
        return !std::filesystem::exists(folder) ||
               (app.window.workspace().currentView() && app.document().history().canUndo());
    }));
    app.settle();
    checkStoredEdits(app.model());
    CHECK_FALSE(std::filesystem::exists(folder));
}

TEST_CASE("The settings of release 0.1 are read", "[window]") {
    const QSettings stored(toQString(storedFile("graphloupe.conf")), QSettings::IniFormat);
    const auto forget = qScopeGuard([] { QSettings().clear(); });
    for (const QString& key : stored.allKeys()) {
        QSettings().setValue(key, stored.value(key));
    }
    CHECK(settings::themeMode() == theme::Mode::Dark);
    const RunChoices choices = RunChoices::load(readModelFromMemory(test::readFile(exampleFile())));
    CHECK(choices.seed == 7);
    CHECK(choices.dims.at("batch") == 3);
}
