#include "core/formats/tensor_files/tensor_files.h"
#include "core/ir/elements.h"
#include "tests/support/files.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/elided_label.h"
#include "widgets/tensor_view/histogram_page.h"
#include "widgets/tensor_view/mosaic.h"
#include "widgets/tensor_view/summary_header.h"
#include "widgets/tensor_view/table_page.h"
#include "widgets/tensor_view/tensor_view.h"

#include <QTest>
#include <QtWidgets>

#include <catch2/catch_test_macros.hpp>

using namespace graphloupe;
using Page = TensorView::Page;

namespace {

struct View : TensorView {
    View() {
        resize(400, 560);
        show();
    }
    void settle() {
        QCoreApplication::processEvents();
        REQUIRE(QTest::qWaitFor([this] { return !isBusy(); }, 60'000));
    }
    void present(const Tensor& tensor, Page page = Page::Table) {
        setPage(page);
        setSource(localSource(Datum::ofTensor(tensor)), "x");
        settle();
    }
    Page pageFor(const Tensor& tensor, const QString& name = "x") {
        setSource(localSource(Datum::ofTensor(tensor)), name);
        settle();
        return page();
    }

    void typeSlice(const QString& text) {
        findChild<QLineEdit*>("tensorSlice")->selectAll();
        QTest::keyClicks(findChild<QLineEdit*>("tensorSlice"), text);
        settle();
    }
    template <typename Widget>
    Widget* visible() const {
        const auto all = findChildren<Widget*>();
        const auto found = std::ranges::find_if(all, &QWidget::isVisible);
        REQUIRE(found != all.end());
        return *found;
    }
    std::string label(const char* name) const { return findChild<QLabel*>(name)->text().toStdString(); }
    std::string readout() const { return findChild<ElidedLabel*>("tensorReadout")->text().toStdString(); }
    std::string cell(std::int64_t row, std::int64_t column) const {
        return findChild<TablePage*>()->textAt(row, column).toStdString();
    }
};

Tensor ramp(const Sizes& sizes, std::int64_t nanAt = -1) {
    std::vector<double> numbers;
    for (std::int64_t i = 0; i < elementCount(sizes); ++i) {
        numbers.push_back(i == nanAt ? qQNaN() : static_cast<double>(i));
    }
    return tensorFromDoubles(DType::Float32, sizes, numbers);
}

} // namespace

TEST_CASE_METHOD(View, "a slice narrows the table, the statistics, the copy and the export", "[tensors]") {
    present(ramp({2, 3, 4}));
    CHECK(label("max") == "23");
    CHECK(cell(5, 1) == "21");
    typeSlice("1, :2, ::2");
    CHECK(label("max") == "18");
    auto* table = visible<TablePage>();
    QTest::keyClick(table, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClick(table, Qt::Key_C, Qt::ControlModifier);
    settle();
    CHECK(QApplication::clipboard()->text() == "12\t14\n16\t18");

    const test::TemporaryFolder folder;
    exportTo(toQString(folder / "slice.npy"));
    settle();
    CHECK(toDoubles(readTensorValue(folder / "slice.npy").tensor()) == std::vector<double>{12, 14, 16, 18});

    typeSlice("7");
    CHECK(label("sliceError") == "index 7 is out of range for axis 0 of size 2");
}

TEST_CASE_METHOD(View, "the first NaN is found in the table and shows in a shrunk heat map", "[tensors]") {
    present(ramp({700, 900}, 650 * 900 + 333));
    revealNonFinite();
    settle();
    CHECK(cell(650, 333) == "NaN");
    CHECK(readout() == "[650, 333] = nan");

    setPage(Page::HeatMap);
    settle();
    auto* mosaic = visible<Mosaic>();
    const QImage around =
        mosaic->grab(QRect(mosaic->centerOf({0, 650, 333}).toPoint() - QPoint(2, 2), QSize(5, 5))).toImage();
    const auto pixels = std::span(reinterpret_cast<const QRgb*>(around.constBits()), 25);
    CHECK(std::ranges::count(pixels, ColorScale::nanColor) > 0);
}

TEST_CASE_METHOD(View, "pictures read out what is under the cursor", "[tensors]") {
    const auto hover = [&](Mosaic::Place place) {
        settle();
        QTest::mouseMove(windowHandle(), visible<Mosaic>()->mapTo(this, visible<Mosaic>()->centerOf(place)).toPoint());
        settle();
        return readout();
    };
    present(ramp({1, 3, 5, 6}), Page::HeatMap);
    CHECK(hover({0, 2, 4}) == "[0, 0, 2, 4] = 16");
    visible<QComboBox>()->setCurrentIndex(0);
    CHECK(hover({0, 2, 1}) == "[0, 2, 0, 1] = 61");
    setPage(Page::Rgb);
    CHECK(hover({0, 1, 1}) == "[0, 0, 1, 1] = 7, 37, 67");
    setPage(Page::Channels);
    CHECK(hover({2, 4, 5}) == "[0, 2, 4, 5] = 89");
}

TEST_CASE_METHOD(View, "the histogram of integers has a bin for each, and top-k leads to the table", "[tensors]") {
    present(tensorFromInts(DType::Int4, {5}, Sizes{-2, 1, 1, -2, -2}), Page::Histogram);
    CHECK(visible<HistogramPage>()->bins() == Sizes{3, 0, 0, 2});
    setPage(Page::Top);
    settle();
    auto* list = visible<QTreeWidget>();
    list->setCurrentItem(list->topLevelItem(1));
    QTest::keyClick(list, Qt::Key_Return);
    settle();
    CHECK(readout() == "[2] = 1");
}

TEST_CASE_METHOD(View, "every dtype shows on every page", "[tensors]") {
    for (const DType dtype : allDTypes()) {
        if (bitsPerElement(dtype) == 0) {
            continue;
        }
        CAPTURE(dtypeName(dtype));
        present(filledTensor(dtype, {3, 2, 2}, 1));
        CHECK(cell(5, 1) == (dtype == DType::Bool ? "true" : isComplex(dtype) ? "1+0j" : "1"));
        for (const Page page : {Page::HeatMap, Page::Channels, Page::Rgb, Page::Histogram, Page::Top}) {
            setPage(page);
            settle();
            CHECK(findChild<QTabBar*>()->currentIndex() == static_cast<int>(page));
        }
    }
    present(Tensor::fromStrings({2}, {"<b>text</b>", ""}), Page::HeatMap);
    CHECK(cell(0, 0) == "<b>text</b>");
}

TEST_CASE_METHOD(View, "the table reaches the end of 100 million rows", "[tensors]") {
    const SparseData last{std::make_shared<Tensor>(filledTensor(DType::Float32, {1}, 5)),
                          std::make_shared<Tensor>(filledTensor(DType::Int64, {1}, 99'999'999))};
    present({DType::Float32, {100'000'000}, last});
    QTest::keyClick(visible<TablePage>(), Qt::Key_End, Qt::ControlModifier);
    settle();
    CHECK(readout() == "[99999999] = 5");
}

TEST_CASE_METHOD(View, "containers open item by item", "[tensors]") {
    setSource(localSource(Datum::ofTuple({Datum(), Datum::ofTensor(ramp({2, 2}))})), "pair");
    settle();
    auto* items = visible<QTreeWidget>();
    QTest::mouseClick(items->viewport(), Qt::LeftButton, {}, items->visualItemRect(items->topLevelItem(1)).center());
    settle();
    CHECK(findChild<ElidedLabel*>("tensorName")->text() == "pair[1]");
    CHECK(cell(1, 1) == "3");
}

TEST_CASE_METHOD(View, "a tensor opens in the view that suits it", "[tensors]") {
    CHECK(pageFor(ramp({1, 3, 32, 32})) == Page::Rgb);
    CHECK(pageFor(filledTensor(DType::UInt8, {32, 48, 3}, 7)) == Page::Rgb);
    CHECK(pageFor(ramp({1, 16, 14, 14})) == Page::Channels);
    CHECK(pageFor(ramp({1, 1, 28, 28})) == Page::HeatMap);
    CHECK(pageFor(filledTensor(DType::Float32, {1, 3, 16, 16}, 1.0 / 16)) == Page::HeatMap);
    CHECK(pageFor(ramp({1, 12, 16, 16}), "/self_attn/MatMul_output_0") == Page::HeatMap);
    CHECK(pageFor(ramp({1, 1000})) == Page::Table);
    CHECK(pageFor(filledTensor(DType::Int64, {2, 4, 16, 16}, 1)) == Page::Table);

    CHECK(pageFor(filledTensor(DType::Float32, {}, 0.125)) == Page::Value);
    CHECK(label("scalarValue") == "0.125");
    CHECK_FALSE(findChild<QTabBar*>()->isVisible());
    CHECK_FALSE(findChild<QLabel*>("mean")->isVisible());
}

TEST_CASE_METHOD(View, "a view that the user picks holds for tensors of the same sort", "[tensors]") {
    pageFor(ramp({1, 16, 14, 14}));
    auto* tabs = findChild<QTabBar*>();
    QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(0).center());
    CHECK(pageFor(ramp({1, 32, 7, 7})) == Page::Table);
    CHECK(pageFor(ramp({1, 3, 32, 32})) == Page::Rgb);
    CHECK(pageFor(ramp({1, 8, 9, 9})) == Page::Table);
}

TEST_CASE_METHOD(View, "the standard deviation is that of the finite elements", "[tensors]") {
    // Of 0 … n - 1 it is the root of (n² - 1) / 12.
    present(ramp({101}, 100));
    CHECK(label("std") == "28.87");
    typeSlice(":10");
    CHECK(label("std") == "2.872");
    for (const auto& [numbers, deviation] : {std::pair(std::vector{1e9 + 1, 1e9 + 3}, "1"),
                                             {{-1e300, 1e300}, "1e+300"},
                                             {{-1e-300, 1e-300}, "1e-300"},
                                             {{0, 0}, "0"}}) {
        present(tensorFromDoubles(DType::Float64, {2}, numbers));
        CHECK(label("std") == deviation);
    }
}
