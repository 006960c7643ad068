#include "core/formats/read.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"
#include "tests/app/window/driver.h"
#include "widgets/compare/compare_window.h"
#include "widgets/compare/cost_plot.h"
#include "widgets/compare/linked_canvases.h"
#include "widgets/compare/pair_tensors.h"
#include "widgets/controls/row_list.h"

#include <QSignalSpy>
#include <QtWidgets>

namespace graphloupe {
namespace {

constexpr double stepOfCodes = 0.04;

/// A float model against its quantised form, whose second quantiser has this scale.
class QuantisedComparison {
public:
    explicit QuantisedComparison(double secondScale) {
        const std::string start = R"(<ir_version: 9, opset_import: ["" : 18]> g (float[64] x) => (float[64] y))";
        app.drop(app.folder.write("float.onnxtxt", start + "{ first = Neg(x)  second = Sin(first)  y = Exp(second) }"));
        const std::string quantised = start + "<uint8 z = {128}, float s = {" + std::to_string(stepOfCodes) +
                                      "}, float t = {" + std::to_string(secondScale) + R"(}> {
            first = Neg(x)  q1 = QuantizeLinear(first, s, z)  d1 = DequantizeLinear(q1, s, z)
            second = Sin(d1)  q2 = QuantizeLinear(second, t, z)  d2 = DequantizeLinear(q2, t, z)  y = Exp(d2) })";
        Comparison::Models models{
            {std::make_shared<const Model>(app.model())},
            {std::make_shared<const Model>(readModel(app.folder.write("int8.onnxtxt", quantised)))}};
        window = new CompareWindow([models](Progress&) { return models; }, "float", "int8", &app.window);
        window->show();
        REQUIRE(test::eventually([&] { return comparison().isReady() && !comparison().isBusy(); }));
    }

    Comparison& comparison() const { return window->comparison(); }

    void start() const {
        window->activateWindow();
        REQUIRE(test::eventually([&] { return QApplication::activeWindow() == window; }));
        QTest::keyClick(window, Qt::Key_F5);
    }

    void run() const {
        const QSignalSpy runs(&comparison(), &Comparison::numbersReady);
        start();
        REQUIRE(test::eventually([&] { return !runs.empty(); }));
    }

    void setSamples(const QString& count) const {
        auto& field = app.find<QSpinBox>("Samples");
        field.selectAll();
        QTest::keyClicks(&field, count);
    }

    test::Driver app;
    CompareWindow* window = nullptr;
};

} // namespace

TEST_CASE("A sound quantised model passes in the window until a tolerance is typed", "[window][compare]") {
    QuantisedComparison both(0.01);
    both.run();
    CHECK(both.app.shows("beyond what rounding explains"));
    CHECK(both.app.shows("Output y: largest error"));

    QTest::keyClicks(&both.app.find<QLineEdit>("rtol"), "1e-4");
    both.run();
    CHECK(both.app.shows("First divergence at q1"));
    const PairTensors& tensors = both.app.find<PairTensors>();
    REQUIRE(test::eventually([&] { return tensors.difference().has_value(); }));
    for (const double error : toDoubles(tensors.difference().value())) {
        CHECK(std::abs(error) <= stepOfCodes * 0.501);
    }
}

TEST_CASE("The window names a saturation over samples, and ranks its layer first", "[window][compare]") {
    QuantisedComparison both(0.002);
    both.app.click("Rank layers");
    both.setSamples("3");
    both.run();
    CHECK(both.app.shows("First divergence at q2 (QuantizeLinear), in 3 of 3 samples"));
    CHECK(both.app.shows("Saturation"));

    const Model& b = both.comparison().b();
    const std::vector<LayerCost>& layers = both.comparison().numbers()->ranking.value().layers;
    REQUIRE(both.app.find<RowList>("Ranked layers").count() == 2);
    CHECK(b[layers[0].pair.b].name == "q2");
    auto& plot = both.app.find<CostPlot>();
    CHECK(plot.barOf(1).left() < plot.barOf(0).left());
    QTest::mouseClick(&plot, Qt::LeftButton, {}, plot.barOf(1).center().toPoint());
    CHECK(both.app.find<LinkedCanvases>().canvas(true).selection().node() == findNode(b, "q1"));
}

TEST_CASE("Many samples show their progress and can be cancelled", "[window][compare]") {
    QuantisedComparison both(0.01);
    both.setSamples("9999");
    both.start();
    REQUIRE(test::eventually([&] { return both.comparison().fraction() > 0; }));
    both.app.click("Cancel");
    CHECK_FALSE(both.comparison().isBusy());
    CHECK(both.comparison().numbers() == nullptr);
}

} // namespace graphloupe
