#include "app/window/settings.h"
#include "app/window/tab.h"
#include "core/formats/tensor_files/tensor_files.h"
#include "tests/app/window/driver.h"
#include "widgets/common/plain_text.h"
#include "widgets/tensor_view/table_page.h"
#include "widgets/weights/weight_browser.h"

#include <QAbstractItemModelTester>
#include <QtWidgets>

using namespace graphloupe;
using test::eventually;

namespace {

/// Layers in the order of the alphabet, as safetensors has them, each filled with its number.
std::filesystem::path writeLayers(const test::TemporaryFolder& folder, std::initializer_list<int> layers) {
    NpzWriter writer(folder / "weights.npz");
    for (const int layer : layers) {
        writer.add(fmt::format("model.layers.{}.weight", layer),
                   Datum::ofTensor(filledTensor(DType::Float32, {2, 3}, 100 + layer)));
        writer.add(fmt::format("model.layers.{}.<b>x</b>", layer), Datum::ofTensor(filledTensor(DType::Int8, {2}, 1)));
    }
    writer.finish();
    return folder / "weights.npz";
}

QStringList childTexts(const QModelIndex& parent) {
    QStringList texts;
    for (int row = 0; row < parent.model()->rowCount(parent); ++row) {
        texts.append(parent.model()->index(row, 0, parent).data().toString());
    }
    return texts;
}

QString firstCell(const test::Driver& app) {
    app.settle();
    const TablePage& table = app.find<TablePage>();
    REQUIRE(eventually([&] { return !table.textAt(0, 0).isEmpty(); }));
    return table.textAt(0, 0);
}

} // namespace

TEST_CASE("A file of weights opens as a tree of tensors", "[window][weights]") {
    test::Driver app;
    const std::filesystem::path path = writeLayers(app.folder, {1, 10, 2});
    app.drop(path);
    QTreeView& tree = app.find<QTreeView>("Tensors");
    const QAbstractItemModelTester tester(tree.model(), QAbstractItemModelTester::FailureReportingMode::Fatal);
    const QModelIndex layers = tree.model()->index(0, 0);
    CHECK(layers.data() == "model.layers");
    CHECK(childTexts(layers) == QStringList{"1", "2", "10"});
    CHECK(app.shows("6 tensors, 24 elements, 78 B"));
    CHECK(settings::recentFiles().value(0) == toQString(path));
    CHECK(firstCell(app).toDouble() == 101);

    const QModelIndex last = tree.model()->index(0, 0, tree.model()->index(2, 0, layers));
    QTest::mouseClick(tree.viewport(), Qt::LeftButton, {}, tree.visualRect(last).center());
    CHECK(firstCell(app).toDouble() == 110);
    app.press("Down");
    CHECK(firstCell(app).toDouble() == 1);
    CHECK(test::namesTakenForMarkup(app.window).empty());

    app.press("Ctrl+F");
    app.type("2. FLOAT");
    CHECK(firstCell(app).toDouble() == 102);
    CHECK(app.shows("1 tensor, 6 elements"));
    app.press("Esc");
    app.settle();
    CHECK(app.shows("6 tensors"));
    CHECK(tree.currentIndex().parent().data() == "2");

    writeLayers(app.folder, {7});
    app.press("Ctrl+R");
    CHECK(firstCell(app).toDouble() == 107);
}
