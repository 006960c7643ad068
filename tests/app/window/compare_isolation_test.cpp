#include "core/edit/edits.h"
#include "core/formats/literal.h"
#include "tests/app/window/driver.h"
#include "widgets/compare/compare_window.h"

#include <QSignalSpy>
#include <QtWidgets>

#include <catch2/matchers/catch_matchers_floating_point.hpp>

namespace graphloupe {

TEST_CASE("Isolating nodes leaves each with only the error that it makes itself", "[window][compare]") {
    test::Driver app;
    app.drop(app.folder.write("sums.onnxtxt", R"(<ir_version: 9, opset_import: ["" : 18]>
        sums (float[2] x) => (float[2] y) <float[2] u = {1, 2}, float[2] four = {4, 4}, float[2] v = {5, 6}> {
            first = Add(x, u)
            scaled = Mul(first, four)
            y = Sub(scaled, v)
        })"));
    for (const auto& [name, numbers] : {std::pair{"u", "[1, 2.5]"}, {"v", "[5, 6.25]"}}) {
        app.document().edit([name, numbers](const Model& model) {
            return edits::setWeight(model, findValue(model, name), parseLiteral(numbers, Type::tensor(DType::Float32)));
        });
        app.settle();
    }
    app.command("Compare With Saved");
    CompareWindow& window = app.find<CompareWindow>();
    const Comparison& comparison = window.comparison();
    REQUIRE(test::eventually([&] { return comparison.isReady() && !comparison.isBusy(); }));

    const auto runAndExpectErrors = [&](const std::map<std::string, double>& expected) {
        const QSignalSpy runs(&comparison, &Comparison::numbersReady);
        window.activateWindow();
        REQUIRE(test::eventually([&] { return QApplication::activeWindow() == &window; }));
        QTest::keyClick(&window, Qt::Key_F5);
        REQUIRE(test::eventually([&] { return !runs.empty(); }));
        for (const auto& [name, error] : expected) {
            CAPTURE(name);
            const ValuePair* pair = comparison.pairOf(findValue(comparison.b(), name), true);
            REQUIRE(pair != nullptr);
            CHECK_THAT(pair->error.maxAbsolute, Catch::Matchers::WithinAbs(error, 1e-5));
            CHECK(pair->diverges() == (error > 0));
        }
    };
    const std::map<std::string, double> inherited{{"first", 0.5}, {"scaled", 4 * 0.5}, {"y", 4 * 0.5 - 0.25}};
    runAndExpectErrors(inherited);
    app.click("Isolate nodes");
    runAndExpectErrors({{"first", 0.5}, {"scaled", 0}, {"y", 0.25}});
    app.click("Isolate nodes");
    runAndExpectErrors(inherited);
}

} // namespace graphloupe
