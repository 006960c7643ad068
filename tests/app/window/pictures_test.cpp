// Follows the steps of the manual's jobs, and saves their pictures. tests/docs/pictures.py runs it.

#include "app/window/comparing.h"
#include "tests/app/window/driver.h"
#include "widgets/common/plain_text.h"
#include "widgets/compare/compare_window.h"

#include <QTest>
#include <QtWidgets>

#include <catch2/catch_test_macros.hpp>

using namespace graphloupe;
using test::eventually;

namespace {

struct JobWindow : test::Driver {
    void open(const char* name) { drop(toPath(qEnvironmentVariable("GRAPHLOUPE_JOB_FILES")) / name); }

    CompareWindow& runComparison() {
        CompareWindow& compare = find<CompareWindow>();
        compare.resize(window.width(), 860);
        REQUIRE(eventually([&] { return compare.comparison().isReady(); }));
        compare.goToFirstDivergence();
        REQUIRE(eventually([&] { return shows("First divergence"); }));
        return compare;
    }

    /// With the dialog that is open over it.
    static void savePicture(QWidget& top, const std::string& name) {
        constexpr int untilPanelsFollow = 1500;
        QTest::qWait(untilPanelsFollow);
        QPixmap picture = top.grab();
        if (QWidget* dialog = QApplication::activeModalWidget()) {
            const QRect place = dialog->rect().translated(picture.rect().center() - dialog->rect().center());
            QPainter painter(&picture);
            painter.fillRect(picture.rect(), QColor(0, 0, 0, 40));
            painter.drawPixmap(place, dialog->grab());
        }
        REQUIRE(picture.save(toQString(test::projectPath("docs/images/" + name + ".png")), "PNG", 0));
    }
};

} // namespace

TEST_CASE_METHOD(JobWindow, "The picture of finding a NaN", "[.pictures]") {
    open("keyword_spotter.onnx");
    press("F8");
    REQUIRE(eventually([&] { return shows("zeros"); }));
    savePicture(window, "find-a-nan");
}

TEST_CASE_METHOD(JobWindow, "The picture of checking an export", "[.pictures]") {
    open("classifier.pt2");
    compareWith(view(), {.path = document().storage().path().parent_path() / "classifier.onnx"});
    savePicture(runComparison(), "check-an-export");
}

TEST_CASE_METHOD(JobWindow, "The picture of finding an optimiser", "[.pictures]") {
    open("pool.onnx");
    command("ONNX Runtime");
    savePicture(runComparison(), "find-what-broke");
}

TEST_CASE_METHOD(JobWindow, "The picture of shrinking", "[.pictures]") {
    open("keyword_spotter.onnx");
    command("Shrink");
    QTest::keyClicks(&find<QComboBox>("While"), "NaN");
    press("Return");
    click("Open the Result");
    settle();
    press("F8");
    REQUIRE(eventually([&] { return shows("zeros"); }));
    savePicture(window, "shrink-a-bug-report");
}

TEST_CASE_METHOD(JobWindow, "The picture of simplifying", "[.pictures]") {
    open("classifier.onnx");
    command("Simplify");
    press("Return");
    REQUIRE(eventually([&] { return shows("matches its source"); }));
    savePicture(window, "prepare-for-deployment");
    press("Esc");
}
