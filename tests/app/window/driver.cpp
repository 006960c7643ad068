#include "tests/app/window/driver.h"

#include "app/window/tab.h"
#include "widgets/common/plain_text.h"
#include "widgets/theme/theme.h"
#include "widgets/weights/weight_browser.h"

#include <QtWidgets>

namespace graphloupe::test {

bool eventually(const std::function<bool()>& holds) {
    return QTest::qWaitFor(holds, 60'000);
}

QStringList namesTakenForMarkup(const QWidget& top) {
    QStringList found;
    const auto check = [&](const QString& text, const char* name) {
        if (text.contains(name)) {
            found << text;
        }
    };
    const QList<const QWidget*> widgets = QList{&top} + top.findChildren<const QWidget*>();
    for (const QWidget* widget : widgets) {
        check(widget->toolTip(), "<b>x");
        for (const QAction* action : widget->actions()) {
            check(action->text(), "R&D");
            // Without one of its own, an action's tooltip is its text, which menus never show.
            check(qobject_cast<const QMenu*>(widget) || action->toolTip() == action->iconText() ? QString()
                                                                                                : action->toolTip(),
                  "<b>x");
        }
        if (const auto* label = qobject_cast<const QLabel*>(widget)) {
            check(label->textFormat() == Qt::PlainText ? QString() : label->text(), "<b>x");
            check(label->buddy() ? label->text() : QString(), "R&D");
        } else if (const auto* button = qobject_cast<const QAbstractButton*>(widget)) {
            check(button->text(), "R&D");
        } else if (const auto* tabs = qobject_cast<const QTabBar*>(widget)) {
            for (int tab = 0; tab < tabs->count(); ++tab) {
                check(tabs->tabText(tab), "R&D");
                check(tabs->tabToolTip(tab), "<b>x");
            }
        } else if (const auto* list = qobject_cast<const QAbstractItemView*>(widget)) {
            for (int row = 0; row < list->model()->rowCount(); ++row) {
                for (int column = 0; column < list->model()->columnCount(); ++column) {
                    check(list->model()->index(row, column).data(Qt::ToolTipRole).toString(), "<b>x");
                }
            }
        }
    }
    return found;
}

Driver::Driver() {
    theme::apply(theme::Mode::Light);
    window.resize(1366, 768);
    window.show();
    REQUIRE(QTest::qWaitForWindowActive(&window, 60'000));
}

std::filesystem::path Driver::copyOfExample() const {
    return folder.write("spotter.onnx", readFile(projectPath("resources/examples/keyword_spotter.onnx")));
}

void Driver::drop(const std::filesystem::path& path) {
    QMimeData data;
    data.setUrls({QUrl::fromLocalFile(toQString(path))});
    QDragEnterEvent enter(QPointF(400, 300), Qt::CopyAction, &data, Qt::LeftButton, {});
    QCoreApplication::sendEvent(&window, &enter);
    REQUIRE(enter.isAccepted());
    QDropEvent release({400, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QCoreApplication::sendEvent(&window, &release);
    settle();
}

void Driver::paste(const std::string& text) {
    QGuiApplication::clipboard()->setText(QString::fromStdString(text));
    press("Ctrl+V");
    settle();
}

void Driver::settle() const {
    REQUIRE(eventually([&] {
        const Tab* tab = window.workspace().currentTab();
        if (tab && tab->weights()) {
            return !tab->weights()->isBusy();
        }
        return tab && (tab->view() ? tab->view()->isSettled() : !tab->error().isEmpty());
    }));
    QCoreApplication::processEvents();
}

QWidget& Driver::activate() {
    QWidget* top = nullptr;
    // A dialog counts as active as soon as its parent is, so qWaitForWindowActive would not wait.
    REQUIRE(eventually([&] {
        top = QApplication::activeModalWidget() ? QApplication::activeModalWidget() : &window;
        top->activateWindow();
        return QApplication::activeWindow() == top;
    }));
    return *top;
}

void Driver::press(const QString& keys) {
    QWidget& top = activate();
    QTest::keySequence(top.focusWidget() ? top.focusWidget() : &top, QKeySequence(keys));
}

void Driver::type(const QString& text) {
    press("Ctrl+A");
    QTest::keyClicks(QApplication::focusWidget(), text);
}

void Driver::goTo(const QString& query) {
    press("Ctrl+F");
    const QListView& results = find<QListView>("Search results");
    press("Del");
    REQUIRE(eventually([&] { return results.model()->rowCount() == 0; }));
    type(query);
    REQUIRE(eventually([&] { return results.model()->rowCount() > 0; }));
    press("Return");
    settle();
}

void Driver::command(const QString& name) {
    press("Ctrl+P");
    answer(name);
}

void Driver::answer(const QString& text) {
    REQUIRE(eventually([] { return QApplication::activeModalWidget() != nullptr; }));
    type(text);
    press("Return");
    QCoreApplication::processEvents();
    settle();
}

void Driver::answerNextBox(QMessageBox::StandardButton button) {
    auto* timer = new QTimer(&window);
    QObject::connect(timer, &QTimer::timeout, [this, timer, button] {
        if (auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget())) {
            timer->stop();
            boxText = box->text();
            QTest::mouseClick(box->button(button), Qt::LeftButton);
        }
    });
    timer->start(5);
}

void Driver::fill(const QString& name, const QString& text) {
    QLineEdit& field = find<QLineEdit>(name);
    QTest::mouseClick(&field, Qt::LeftButton);
    field.setFocus();
    type(text);
    press("Return");
    settle();
}

void Driver::click(const QString& buttonText) {
    INFO(buttonText.toStdString());
    QList<QAbstractButton*> buttons;
    REQUIRE(eventually([&] {
        buttons = window.findChildren<QAbstractButton*>();
        buttons.removeIf([&](const QAbstractButton* button) {
            return !button->isVisible() || (button->text() != buttonText && button->accessibleName() != buttonText);
        });
        return !buttons.empty();
    }));
    QTest::mouseClick(buttons.front(), Qt::LeftButton);
}

bool Driver::shows(const QString& text) const {
    return std::ranges::any_of(window.findChildren<QLabel*>(),
                               [&](const QLabel* label) { return label->isVisible() && label->text().contains(text); });
}

} // namespace graphloupe::test
