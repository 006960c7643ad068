#include "tests/widgets/debugger/bench.h"

#include "core/base/text.h"
#include "core/formats/read.h"
#include "core/ir/lookup.h"
#include "widgets/controls/elided_label.h"
#include "widgets/debugger/value_dialog.h"
#include "widgets/tensor_view/tensor_view.h"

#include <QTest>
#include <QtWidgets>

namespace graphloupe::test {

Bench::Bench(const std::string& graph)
    : Bench(readModelFromMemory("<ir_version: 9, opset_import: [\"\" : 18]>\n" + graph)) {}

Bench::Bench(Model model) : document(std::move(model)) {
    canvas->setModel(document.snapshot());
    QObject::connect(&document, &Document::modelChanged, canvas, [this] { canvas->updateModel(document.snapshot()); });
    QObject::connect(&document, &Document::shownGraphChanged, canvas, &Canvas::showGraph);
    window.menuBar()->addMenu("Debug")->addActions(debugger.menuActions());
    window.setCentralWidget(new QWidget);
    auto* grid = new QGridLayout(window.centralWidget());
    grid->addWidget(canvas, 0, 0);
    grid->addWidget(debugger.createRunBar(), 0, 1);
    for (int panel = 0; panel <= static_cast<int>(Debugger::Panel::Profile); ++panel) {
        grid->addWidget(debugger.createPanel(static_cast<Debugger::Panel>(panel)), 1 + panel / 2, panel % 2);
    }
    window.resize(1300, 1300);
    window.show();
    window.activateWindow();
    REQUIRE(QTest::qWaitForWindowActive(&window));
    settle();
}

void Bench::settle() {
    DebugSession& session = debugger.session();
    const auto isQuiet = [&] {
        return !session.isRunning() && !session.isPreparing() && session.client().wait(0) && !canvas->isBusy() &&
               document.analysis().isFinished() && !window.findChild<TensorView*>()->isBusy();
    };
    // Each answer may lead to another question on the next turn of the event loop.
    for (int calm = 0; calm < 3;) {
        QCoreApplication::processEvents();
        calm = isQuiet() ? calm + 1 : 0;
        REQUIRE(QTest::qWaitFor(isQuiet, 60'000));
    }
}

void Bench::press(QKeyCombination keys) {
    window.activateWindow();
    REQUIRE(QTest::qWaitForWindowActive(&window));
    QTest::keySequence(&window, keys);
    settle();
}

void Bench::trigger(Debugger::Action action) {
    REQUIRE(debugger.action(action)->isEnabled());
    debugger.action(action)->trigger();
    settle();
}

void Bench::select(const std::string& node) {
    document.navigation().select(Selection::of(findNode(document.model(), node)));
    settle();
}

void Bench::selectValue(const std::string& value) {
    document.navigation().select(Selection::of(findValue(document.model(), value)));
    settle();
}

void Bench::choose(const QString& name, const QString& source, const QString& text) {
    auto* editor = named<ValueEditor>(name);
    editor->findChild<QComboBox*>()->setCurrentText(source);
    if (auto* field = editor->findChild<QLineEdit*>(); field && !text.isEmpty()) {
        field->setText(text);
        Q_EMIT field->editingFinished();
    }
    settle();
}

void Bench::acceptDialog() {
    const QPointer dialog = window.findChild<ValueDialog*>();
    REQUIRE(dialog);
    QTest::mouseClick(dialog->findChild<QDialogButtonBox*>()->button(QDialogButtonBox::Ok), Qt::LeftButton);
    REQUIRE(QTest::qWaitFor([&] { return !dialog || !text("valueError").empty(); }, 60'000));
    settle();
}

std::string Bench::text(const char* objectName) const {
    for (const QWidget* widget : window.findChildren<QWidget*>(objectName)) {
        if (widget->isVisible()) {
            const auto* elided = qobject_cast<const ElidedLabel*>(widget);
            return (elided ? elided->text() : widget->property("text").toString()).toStdString();
        }
    }
    return {};
}

std::vector<std::string> Bench::rows(const QString& list) const {
    const auto* tree = named<QTreeWidget>(list);
    std::vector<std::string> result;
    for (int row = 0; row < tree->topLevelItemCount(); ++row) {
        QStringList cells;
        for (int column = 0; column < tree->columnCount(); ++column) {
            cells << tree->topLevelItem(row)->text(column);
        }
        result.push_back(cells.join('|').toStdString());
    }
    return result;
}

std::vector<double> Bench::shownNumbers() {
    QApplication::clipboard()->clear();
    QTest::mouseClick(named<QToolButton>("Copy"), Qt::LeftButton);
    settle();
    std::vector<double> numbers;
    for (const QString& cell : QApplication::clipboard()->text().split(QRegularExpression("\\s"), Qt::SkipEmptyParts)) {
        numbers.push_back(parseDouble(cell.toStdString()).value());
    }
    return numbers;
}

} // namespace graphloupe::test
