// A format, a pass and a back end, each in one file and only registered, work everywhere.
#include "app/window/file_filters.h"
#include "core/ir/traversal.h"
#include "tests/app/window/driver.h"
#include "widgets/common/plain_text.h"
#include "widgets/compare/compare_window.h"

#include <QApplication>
#include <QProcess>

#include <nlohmann/json.hpp>

using namespace graphloupe;

namespace {

/// Gives what it prints, once it has ended with that status.
std::string runToyProgram(const test::TemporaryFolder& folder, const QString& arguments, int status = 0) {
    QProcess process;
    process.setWorkingDirectory(toQString(folder.path()));
    process.start(QCoreApplication::applicationFilePath(), QStringList("--program") + arguments.split(' '));
    REQUIRE(process.waitForFinished(-1));
    INFO(process.readAllStandardError().toStdString());
    CHECK(process.exitCode() == status);
    return process.readAllStandardOutput().toStdString();
}

} // namespace

TEST_CASE("The toys work from the command line") {
    const test::TemporaryFolder folder;
    folder.write("m.chain", "chain Neg Abs Neg");
    const auto json = [&](const QString& arguments, int status = 0) {
        return nlohmann::json::parse(runToyProgram(folder, arguments + " --json", status));
    };
    CHECK(json("info m.chain")["format"] == "chain");
    CHECK(json("run m.chain --input x=[-3,2]")["outputs"][0]["min"] == -3);
    runToyProgram(folder, "convert m.chain -o m.onnx");
    runToyProgram(folder, "convert m.onnx -o back.txt --format chain");
    CHECK(test::readFile(folder / "back.txt") == "chain Neg Abs Neg");

    CHECK(runToyProgram(folder, "edit --help").find("drop-operator") != std::string::npos);
    folder.write("e.json", R"({"version": 1, "edits": [{"op": "drop-operator", "operator": "Abs"}]})");
    // The pass claims to keep the numbers, and does not.
    runToyProgram(folder, "edit m.chain --script e.json -o twice.chain --force", 1);
    CHECK_FALSE(exists(folder / "twice.chain"));
    runToyProgram(folder, "edit m.chain --script e.json -o twice.chain --no-verify");
    CHECK(test::readFile(folder / "twice.chain") == "chain Neg Neg");
    for (const char* keys : {R"("most": 1)", R"("operator": "Abs", "most": 10)", R"("operator": "Abs", "typo": 1)"}) {
        folder.write("e.json", fmt::format(R"({{"version": 1, "edits": [{{"op": "drop-operator", {}}}]}})", keys));
        runToyProgram(folder, "edit m.chain --script e.json -o refused.chain", 2);
    }

    CHECK(json("compare twice.chain twice.chain --backend-b echo --input x=[-3,2]")["verdict"] == "same");
    CHECK(json("compare m.chain m.chain --backend-a echo --input x=[-3,2]", 1)["first_divergence"]["max_abs_error"] ==
          4);
}

TEST_CASE("An export that a back end gets wrong is not written") {
    const test::TemporaryFolder folder;
    folder.write("m.txt", "graph(%x : Float(2)):\n  %y : Float(2) = aten::neg(%x)\n  return (%y)\n");
    folder.write("m.onnx", "an earlier export");
    runToyProgram(folder, "convert m.txt -o m.onnx", 1);
    CHECK(test::readFile(folder / "m.onnx") == "an earlier export");
    runToyProgram(folder, "convert m.txt -o m.onnx --no-verify");
    CHECK(runToyProgram(folder, "info m.onnx --node y").find("Neg") != std::string::npos);
}

TEST_CASE("The toys work from the window's menus") {
    test::Driver app;
    CHECK(openFilters().contains("*.chain"));
    const std::filesystem::path file = app.folder.write("m.chain", "chain Abs Neg Abs");
    app.drop(file);
    REQUIRE(nodeCount(app.model()) == 3);

    app.command("Drop an Operator");
    app.answer("Abs");
    CHECK(test::eventually([&] { return app.shows("does not match"); }));
    app.press("Return");
    app.settle();
    CHECK(nodeCount(app.model()) == 3);

    app.command("Drop an Operator");
    app.answer("Abs");
    app.click("Keep Anyway");
    app.settle();
    app.press("Ctrl+S");
    app.settle();
    CHECK(test::readFile(file) == "chain Neg");

    app.command("Toy Echo");
    CompareWindow& window = app.find<CompareWindow>();
    const Comparison& comparison = window.comparison();
    REQUIRE(test::eventually([&] { return comparison.isReady() && !comparison.isBusy(); }));
    window.activateWindow();
    REQUIRE(test::eventually([&] { return QApplication::activeWindow() == &window; }));
    QTest::keyClick(&window, Qt::Key_F5);
    REQUIRE(test::eventually([&] { return comparison.numbers() != nullptr; }));
    REQUIRE(comparison.numbers()->firstDivergence());
    CHECK(comparison.numbers()->firstDivergence()->error.cosine < -0.999);
}
