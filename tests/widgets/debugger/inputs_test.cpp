#include "core/formats/read.h"
#include "core/formats/tensor_files/tensor_files.h"
#include "core/ir/elements.h"
#include "tests/support/files.h"
#include "tests/widgets/debugger/bench.h"
#include "widgets/common/plain_text.h"

#include <QTest>
#include <QtWidgets>

#include <catch2/matchers/catch_matchers_all.hpp>

using namespace graphloupe;
using Catch::Matchers::Approx;
using Catch::Matchers::ContainsSubstring;
using test::Bench;
using Numbers = std::vector<double>;

namespace {

const std::string negation = R"(<ir_version: 9, opset_import: ["" : 18]>
negation (float[batch, 2] x) => (float[batch, 2] y) { y = Neg(x) })";

/// Four columns: red, green, green, blue.
std::filesystem::path writeStripes(const test::TemporaryFolder& folder) {
    QImage image(4, 2, QImage::Format_RGB32);
    image.fill(Qt::green);
    for (const int row : {0, 1}) {
        image.setPixelColor(0, row, Qt::red);
        image.setPixelColor(3, row, Qt::blue);
    }
    REQUIRE(image.save(toQString(folder / "stripes"), "png"));
    return folder / "stripes";
}

} // namespace

TEST_CASE("inputs and dimensions are remembered for each model", "[debugger]") {
    const test::TemporaryFolder folder;
    const auto path = folder.write("model.txt", negation);
    {
        Bench bench(readModel(path));
        bench.choose("x", "Constant", "5");
        bench.named<QSpinBox>("batch")->setValue(3);
    }
    Bench bench(readModel(path));
    bench.press(Qt::Key_F5);
    CHECK(bench.shownNumbers() == Numbers(6, -5));
    CHECK(RunChoices::load(readModel(folder.write("other.txt", negation))) == RunChoices());
}

TEST_CASE("an input file that does not fit keeps the run from starting, and is read again", "[debugger]") {
    const test::TemporaryFolder folder;
    writeNpy(folder / "x.npy", filledTensor(DType::Float32, {1, 3}, 1));
    Bench bench(readModel(folder.write("model.txt", negation)));
    bench.choose("x", "File", toQString(folder / "x.npy"));
    bench.press(Qt::Key_F5);
    CHECK(bench.state().status == RunStatus::Idle);
    CHECK_THAT(bench.text("inputError"), ContainsSubstring("3"));
    writeNpy(folder / "x.npy", filledTensor(DType::Float32, {1, 2}, 1));
    bench.press(Qt::Key_F5);
    CHECK(bench.text("inputError").empty());
    CHECK(bench.shownNumbers() == Numbers{-1, -1});
}

TEST_CASE("a failure says that generated inputs may be its cause, until they are given", "[debugger]") {
    Bench bench(readModelFromMemory(R"(<ir_version: 9, opset_import: ["" : 18]>
g (int64[1] n) => (y) <float[8] w = {1, 2, 3, 4, 5, 6, 7, 8}> { y = Reshape(w, n) })"));
    bench.press(Qt::Key_F5);
    CHECK_THAT(bench.text("runStatus"), ContainsSubstring("the generated input 'n' may be the cause"));
    bench.choose("n", "Literal", "array([3])");
    bench.press(Qt::Key_F5);
    CHECK(bench.state().status == RunStatus::Failed);
    CHECK_THAT(bench.text("runStatus"), !ContainsSubstring("generated"));
}

TEST_CASE("generated inputs get the sizes that the graph forces", "[debugger]") {
    Bench bench(readModelFromMemory(R"(<ir_version: 9, opset_import: ["" : 18]>
g (float[k] x) => (y) <float[3, 2] w = {0, 0, 0, 0, 0, 0}> { y = MatMul(x, w) })"));
    bench.press(Qt::Key_F5);
    CHECK(bench.shownNumbers() == Numbers{0, 0});
}

TEST_CASE("weights that a dump left out are random and marked until they are loaded", "[debugger]") {
    Bench bench(readModelFromMemory(R"(func.func @forward() -> !torch.vtensor<[2],f32> {
  %w = torch.vtensor.literal(dense_resource<__elided__> : tensor<2xf32>) : !torch.vtensor<[2],f32>
  %y = torch.aten.neg %w : !torch.vtensor<[2],f32> -> !torch.vtensor<[2],f32>
  return %y : !torch.vtensor<[2],f32>
})"));
    bench.press(Qt::Key_F5);
    CHECK(bench.text("tensorBadges") == "random weights");
    CHECK(bench.text("madeUpWeights") == "1 random weight");
    CHECK_THAT(bench.rows("Live values").at(0), ContainsSubstring("random weights"));

    const test::TemporaryFolder folder;
    writeTensorFile(folder / "weights.npz", "w", Datum::ofTensor(filledTensor(DType::Float32, {2}, 7)));
    QTest::keyClicks(bench.named<QLineEdit>("Weights"), toQString(folder / "weights.npz") + '\r');
    bench.settle();
    CHECK(bench.text("tensorBadges").empty());
    CHECK(bench.shownNumbers() == Numbers{-7, -7});
}

TEST_CASE("pictures are laid out, fitted and normalised", "[debugger]") {
    const test::TemporaryFolder folder;
    const auto path = writeStripes(folder);
    const auto read = [&](DType dtype, const Sizes& sizes, const ImageOptions& options = {}) {
        return toDoubles(readImageInput(path, Type::tensorOfSizes(dtype, sizes), options));
    };
    CHECK(isImageFile(path));
    CHECK_FALSE(isImageFile(folder.write("not.png", "text")));
    CHECK(readImageInput(path, {}).sizes == Sizes{1, 3, 2, 4});
    CHECK(read(DType::Float32, {-1, 3, 1, 4}) == Numbers{1, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1});
    CHECK(read(DType::UInt8, {2, 2, 3}, {ImageOptions::Resize::Crop}) ==
          Numbers{0, 255, 0, 0, 255, 0, 0, 255, 0, 0, 255, 0});

    const Numbers padded =
        read(DType::Float32, {1, 3, 4, 4}, {.resize = ImageOptions::Resize::Pad, .preset = "imagenet"});
    CHECK_THAT((Numbers{padded[0], padded[4]}), Approx(Numbers{-0.485 / 0.229, 0.515 / 0.229}));
    CHECK_THAT(read(DType::Float32, {3, 2, 4}, {.preset = "caffe"})[3],
               Catch::Matchers::WithinAbs(255 - 103.939, 1e-3));
    CHECK_THROWS_WITH(read(DType::Float32, {1, 8, 9, 9}), ContainsSubstring("8 channels"));
}

TEST_CASE("a run starts from an input that is still being typed", "[debugger]") {
    const test::TemporaryFolder folder;
    Bench bench(readModel(folder.write("model.txt", negation)));
    bench.choose("x", "Literal", "[[1, 2]]");
    bench.press(Qt::Key_F5);
    auto* field = bench.named<QLineEdit>("Literal");
    field->setFocus();
    field->selectAll();
    QTest::keyClicks(field, "[[3, 4]]");
    bench.press(Qt::Key_F5);
    CHECK(bench.shownNumbers() == Numbers{-3, -4});
}
