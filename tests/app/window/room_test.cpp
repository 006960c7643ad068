#include "core/ir/lookup.h"
#include "tests/app/window/driver.h"
#include "tests/widgets/seen.h"
#include "widgets/compare/compare_window.h"
#include "widgets/debugger/debug_session.h"
#include "widgets/debugger/debugger.h"
#include "widgets/debugger/value_editor.h"
#include "widgets/tensor_view/tensor_view.h"
#include "widgets/theme/theme.h"

#include <QtWidgets>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

using namespace graphloupe;
using test::eventually;

namespace {

constexpr const char* longSoftmax = "/model/encoder/layer.5/attention/self/Softmax";

const std::string longNames = R"(<ir_version: 9, opset_import: ["" : 18]>
main_graph (float[1, 3, 32, 32] pixel_values, float[batch_size, sequence_length] attention_mask, float[2, 2] matrix)
    => (float[1, 3, 32, 32] last_hidden_state, float[batch_size, sequence_length] masked, float[2, 2] negated) {
  ["/model/encoder/layer.5/attention/self/Relu"] "/model/encoder/layer.5/attention/self/Relu_output_0" = Relu(pixel_values)
  ["/model/encoder/layer.5/attention/self/Softmax"] "/model/encoder/layer.5/attention/self/Softmax_output_0" =
      Softmax("/model/encoder/layer.5/attention/self/Relu_output_0")
  ["/model/pooler/Tanh"] last_hidden_state = Tanh("/model/encoder/layer.5/attention/self/Softmax_output_0")
  masked = Neg(attention_mask)
  negated = Neg(matrix)
})";

/// The window as large as it is when maximised on a laptop, and on a larger screen in the other theme.
struct SizedWindow : test::Driver {
    SizedWindow() {
        const QSize size = GENERATE(QSize(1366, 700), QSize(1600, 1000));
        theme::apply(size.width() > 1366 ? theme::Mode::Dark : theme::Mode::Light);
        window.resize(size);
        REQUIRE(eventually([&] { return window.size() == size; }));
    }

    void look(const char* screen, const QWidget* top = nullptr) const {
        INFO(screen << " at " << window.width());
        CHECK(test::clippedOrOverlapping(top ? *top : window) == "");
    }

    void waitForTensor() const {
        REQUIRE(eventually(
            [&] { return view().debugger().session().isAtRest() && !find<TensorView>().isBusy() && shows("zeros"); }));
    }
};

} // namespace

TEST_CASE_METHOD(SizedWindow, "No label is clipped or overlapped while browsing", "[window][room]") {
    look("welcome");
    paste(longNames);
    look("model");
    goTo("op:Softmax");
    for (const char* panel : {"Source", "Outline", "Search", "Summary", "History", "Inspector", "Problems"}) {
        view().focusPanel(panel);
        look(panel);
    }

    view().focusPanel("Inputs");
    for (const auto& [input, source] :
         {std::pair("pixel_values", "Image"), {"attention_mask", "Uniform"}, {"matrix", "Literal"}}) {
        QTest::keyClicks(find<ValueEditor>(input).findChild<QComboBox*>(), source);
    }
    look("inputs");
    CHECK(find<QComboBox>("Normalisation").isVisible());
    CHECK(find<QLineEdit>("Literal").width() > 300);
    for (const char* input : {"pixel_values", "attention_mask", "matrix"}) {
        QTest::keyClick(find<ValueEditor>(input).findChild<QComboBox*>(), Qt::Key_Home);
    }

    for (const char* name : {"Simplify", "Convert Precision", "Shrink", "Add an Input"}) {
        command(name);
        REQUIRE(eventually([] { return QApplication::activeModalWidget() != nullptr; }));
        look(name, QApplication::activeModalWidget());
        CHECK(QApplication::activeModalWidget()->height() < 700);
        press("Esc");
    }

    paste(
        R"(<ir_version: 9, opset_import: ["" : 18]> copy (float[2] x) => (float[2] y) { a = Identity(x) y = Neg(a) })");
    command("Simplify");
    press("Return");
    REQUIRE(eventually([&] { return shows("matches its source"); }));
    look("review", QApplication::activeModalWidget());
    press("Esc");
}

TEST_CASE_METHOD(SizedWindow, "No label is clipped or overlapped while debugging", "[window][room]") {
    paste(longNames);
    goTo("op:Softmax");
    press("Ctrl+F10");
    waitForTensor();
    auto& tabs = find<QTabBar>("Views of the tensor");
    for (int tab = 0; tab < tabs.count(); ++tab) {
        QTest::mouseClick(&tabs, Qt::LeftButton, {}, tabs.tabRect(tab).center());
        waitForTensor();
        look("tensor");
    }
    CHECK(find<TensorView>().height() > 400);
    for (const char* panel : {"Call Stack", "Breakpoints", "Watches", "Profile", "Inspector", "Inputs"}) {
        view().focusPanel(panel);
        look(panel);
    }
    command("Replace Value");
    REQUIRE(eventually([] { return QApplication::activeModalWidget() != nullptr; }));
    look("replace", QApplication::activeModalWidget());
    press("Esc");
}

TEST_CASE_METHOD(SizedWindow, "No label is clipped or overlapped while comparing", "[window][room]") {
    drop(copyOfExample());
    command("Compare With Saved");
    CompareWindow& compare = find<CompareWindow>();
    compare.resize(window.size());
    REQUIRE(eventually([&] { return compare.comparison().isReady(); }));
    look("compare", &compare);
    CHECK(compare.size() == window.size());
}

TEST_CASE("The inspector shows a result's dtype and shape, and its layer, however long its name", "[window][room]") {
    test::Driver app;
    app.paste(longNames);
    app.document().navigation().goTo(findNode(app.model(), longSoftmax));
    CHECK(eventually([&] { return app.shows("float32 1×3×32×32"); }));
    QAbstractButton& link = app.find<QAbstractButton>(QString(longSoftmax) + "_output_0");
    for (const int width : {260, 200, 150}) {
        link.setFixedWidth(width);
        const QString text = test::paintedTexts(link).join(' ');
        INFO(text.toStdString());
        CHECK((text.contains("5/") && text.contains("Softmax")));
    }
}

TEST_CASE("On its first start the window fits the screen with its frame", "[window][room]") {
    QSettings().remove("window.1/geometry");
    MainWindow window;
    window.showAsLastTime();
    REQUIRE(QTest::qWaitForWindowExposed(&window));
    const QRect screen = window.screen()->availableGeometry();
    CHECK(window.isMaximized());
    CHECK(eventually([&] { return screen.contains(window.frameGeometry()); }));
    CHECK(window.normalGeometry().height() < screen.height() - 40);
}

TEST_CASE("The arrows of the file dialog are light in the dark theme", "[window][room]") {
    theme::apply(theme::Mode::Dark);
    QFileDialog dialog;
    dialog.setOption(QFileDialog::DontUseNativeDialog);
    for (const char* name : {"backButton", "forwardButton", "toParentButton"}) {
        const QImage arrow = dialog.findChild<QToolButton*>(name)->icon().pixmap(20).toImage();
        QColor ink = Qt::transparent;
        for (int pixel = 0; pixel < 400; ++pixel) {
            ink = std::ranges::max(ink, arrow.pixelColor(pixel % 20, pixel / 20), {}, &QColor::alpha);
        }
        CHECK(ink.lightness() > 180);
    }
    theme::apply(theme::Mode::Light);
}
