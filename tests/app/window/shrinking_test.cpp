#include "core/formats/read.h"
#include "core/formats/tensor_files/tensor_files.h"
#include "tests/app/window/driver.h"
#include "widgets/compare/compare_window.h"
#include "widgets/controls/banner.h"
#include "widgets/debugger/debug_session.h"
#include "widgets/debugger/debugger.h"

#include <QtWidgets>

namespace graphloupe {
namespace {

/// ONNX Runtime moves the padding into the pool, where it no longer counts as zeros.
constexpr auto paddedPool = R"(<ir_version: 9, opset_import: ["" : 18]>
    pool (float[1, 1, 4] x) => (float[1, 1, 5] y) <int64[6] pads = {0, 0, 1, 0, 0, 1}> {
        above = Exp(x)
        below = Neg(above)
        padded = Pad(below, pads)
        pooled = MaxPool <kernel_shape = [2]> (padded)
        y = Neg(pooled)
    })";

void askToShrinkWhile(test::Driver& app, Qt::Key firstLetter) {
    app.drop(app.folder.write("pool.onnxtxt", paddedPool));
    app.press("Ctrl+P");
    app.answer("Shrink");
    QTest::keyClick(&app.find<QComboBox>("While"), firstLetter);
}

std::vector<std::string> operatorsOf(const Model& model) {
    std::vector<std::string> operators;
    for (const NodeId node : model[model.entry].nodes) {
        operators.push_back(model[node].op);
    }
    return operators;
}

} // namespace

TEST_CASE("The compare window names the optimiser, and goes to the first wrong value", "[window][shrink]") {
    test::Driver app;
    app.drop(app.folder.write("pool.onnxtxt", paddedPool));
    app.command("ONNX Runtime with Basic");
    CompareWindow& window = app.find<CompareWindow>();
    REQUIRE(test::eventually([&] { return window.comparison().isReady() && !window.comparison().isBusy(); }));
    app.click("Go to First Divergence");
    REQUIRE(test::eventually([&] { return app.shows("Disabling Pad_Fusion fixes it."); }));
    CHECK(app.shows("First divergence at pooled (MaxPool)"));
}

TEST_CASE("Shrinking saves the failing nodes, and opens them with their real inputs", "[window][shrink]") {
    test::Driver app;
    askToShrinkWhile(app, Qt::Key_A);
    app.click("Shrink");
    REQUIRE(test::eventually([&] { return app.view().banner().text().contains("2 of 5 nodes still fail"); }));
    app.click("Open the Result");
    app.settle();
    CHECK(operatorsOf(app.model()) == std::vector<std::string>{"Pad", "MaxPool"});
    const RunSetup setup = requireSetup(app.model(), app.view().debugger().session().choices());
    const std::vector<double> given = toDoubles(setup.inputs.at("below").tensor());
    CHECK(given.size() == 4);
    CHECK(std::ranges::max(given) < 0);
}

TEST_CASE("Stopping a search saves the smallest model so far", "[window][shrink]") {
    test::Driver app;
    askToShrinkWhile(app, Qt::Key_Y);
    app.click("Shrink");
    CHECK(app.shows("the command needs {}"));
    // It hangs on the first candidate without the Exp, and by then has failed on one with three nodes.
    const std::string script = "grep -qa Exp $0 || exec sleep 600; ! grep -qa Pad $0";
    app.fill("Command", QString::fromStdString(fmt::format("sh -c '{}' {{}}", script)));
    REQUIRE(test::eventually([&] { return app.shows("so far has 3 nodes"); }));
    app.click("Stop and Save");
    REQUIRE(test::eventually([&] { return app.view().banner().text().contains("So far, 3 of 5 nodes"); }));
    CHECK(operatorsOf(readModel(app.folder / "pool_small/model.onnx")) ==
          std::vector<std::string>{"Exp", "Neg", "Pad"});
}

} // namespace graphloupe
