#include "core/base/source_file.h"
#include "core/formats/read.h"
#include "core/formats/save.h"
#include "core/formats/stored_tensors.h"
#include "core/ir/traversal.h"
#include "tests/app/window/driver.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/banner.h"

#include <catch2/generators/catch_generators.hpp>

#include <fstream>

using namespace graphloupe;

namespace {

/// y = Neg(x + w), whose 512 weights lie in `m.onnx.data`.
std::filesystem::path writeModelWithData(const test::TemporaryFolder& folder, char byte) {
    folder.write("m.onnx.data", std::string(2048, byte));
    const std::filesystem::path text = folder.write("m.textproto", R"(ir_version: 9 opset_import { version: 18 }
graph { name: "g"
  node { name: "shift" op_type: "Add" input: "x" input: "w" output: "shifted" }
  node { name: "negate" op_type: "Neg" input: "shifted" output: "y" }
  initializer { name: "w" dims: 512 data_type: 1 data_location: EXTERNAL external_data { key: "location" value: "m.onnx.data" } }
  input { name: "x" type { tensor_type { elem_type: 1 shape { dim { dim_value: 512 } } } } }
  output { name: "y" type { tensor_type { elem_type: 1 shape { dim { dim_value: 512 } } } } } })");
    const std::filesystem::path path = text.parent_path() / "m.onnx";
    const Model model = readModel(text);
    saveModel(model, path, model.format);
    return path;
}

char firstWeightByte(const std::filesystem::path& path) {
    const Model model = readModel(path);
    return model[findValue(model, "w")].constant->tensor().loaded().bytes().view().front();
}

} // namespace

TEST_CASE("An extracted part opens in an unsaved tab, and Save leaves the whole model alone", "[window]") {
    test::Driver app;
    const std::filesystem::path file = writeModelWithData(app.folder, 1);
    const std::string before = test::readFile(file);
    app.drop(file);
    const Document& whole = app.document();
    app.goTo("negate");
    app.command("Extract the Selection");
    REQUIRE(test::eventually([&] { return app.window.workspace().tabs().size() == 2; }));
    app.settle();
    CHECK(nodeCount(app.model()) == 1);
    CHECK(app.document().title() == "m_part.onnx");
    CHECK(app.document().storage().isModified());
    CHECK(app.document().storage().path().empty());
    CHECK(nodeCount(whole.model()) == 2);
    CHECK_FALSE(whole.storage().isModified());
    CHECK(test::readFile(file) == before);
}

TEST_CASE("Saving asks first where the edits have made the model invalid", "[window]") {
    test::Driver app;
    const std::filesystem::path file = writeModelWithData(app.folder, 1);
    app.drop(file);
    app.goTo("shift");
    app.command("Delete");
    app.settle();
    const bool insists = GENERATE(false, true);
    app.answerNextBox(insists ? QMessageBox::Ok : QMessageBox::Cancel);
    app.press("Ctrl+S");
    app.settle();
    CHECK(app.boxText.contains("nothing defines it"));
    CHECK(nodeCount(readModel(file)) == (insists ? 1 : 2));
}

TEST_CASE("Edits can be kept after a save has failed on overwritten weights", "[window]") {
    test::Driver app;
    const std::filesystem::path file = writeModelWithData(app.folder, 1);
    app.drop(file);
    app.goTo("negate");
    app.command("Bypass");
    app.settle();
    std::ofstream(file.string() + ".data") << std::string(4096, 2);
    REQUIRE(test::eventually([&] { return app.view().banner().text().contains("changed on disk"); }));
    app.answerNextBox(QMessageBox::Ok);
    app.press("Ctrl+S");
    app.settle();
    REQUIRE(app.view().banner().text().startsWith("The model was not saved"));

    if (GENERATE(true, false)) {
        app.click("Reload and Keep My Edits");
    } else {
        app.command("Reload and Keep My Edits");
    }
    app.settle();
    app.press("Ctrl+S");
    app.settle();
    CHECK(nodeCount(readModel(file)) == 1);
    CHECK(firstWeightByte(file) == 2);
}

TEST_CASE("Data that a save leaves unused goes to the trash on a click alone", "[window]") {
    test::Driver app;
    const std::filesystem::path file = writeModelWithData(app.folder, 1);
    const std::filesystem::path data = file.string() + ".data";
    app.drop(file);
    app.goTo("shift");
    app.command("Bypass");
    app.settle();
    app.press("Ctrl+S");
    app.settle();
    CHECK(app.view().banner().text().contains("m.onnx.data (2.0 KiB)"));
    CHECK(std::filesystem::exists(data));
    app.click("Move to Trash");
    app.settle();
    CHECK_FALSE(std::filesystem::exists(data));
}

TEST_CASE("A data file that is replaced from outside is noticed, also after a save", "[window]") {
    test::Driver app;
    const std::filesystem::path file = writeModelWithData(app.folder, 1);
    app.drop(file);
    if (GENERATE(false, true)) {
        app.goTo("negate");
        app.fill("Name", "minus");
        app.press("Ctrl+S");
        app.settle();
    }
    const std::filesystem::path data = dataFilesOf(readModel(file)).at(0)->path();
    std::filesystem::rename(app.folder.write("new.data", std::string(2048, 2)), data);
    CHECK(test::eventually(
        [&] { return app.view().banner().text() == toQString(data.filename()) + " has changed on disk."; }));
}
