#pragma once

#include "app/window/document_view.h"
#include "app/window/main_window.h"
#include "app/window/workspace.h"
#include "core/ir/lookup.h"
#include "tests/support/files.h"
#include "widgets/canvas/canvas.h"

#include <QMessageBox>
#include <QTest>

#include <catch2/catch_test_macros.hpp>

namespace graphloupe::test {

[[nodiscard]] bool eventually(const std::function<bool()>& holds);

/// The texts in the widget that hold `<b>x</b>` or `R&D` in a way that Qt would show as bold or as a mnemonic.
QStringList namesTakenForMarkup(const QWidget& top);

/// The real window, worked by keys and clicks.
class Driver {
public:
    Driver();

    DocumentView& view() const { return *window.workspace().currentView(); }
    Document& document() const { return view().document(); }
    const Model& model() const { return document().model(); }
    Canvas& canvas() const { return view().canvas(); }

    /// A copy of the example in `folder`.
    std::filesystem::path copyOfExample() const;
    /// By dropping it on the window.
    void drop(const std::filesystem::path& path);
    void paste(const std::string& text);
    /// Waits until the current tab is open and has caught up.
    void settle() const;

    /// The open dialog, or else the window. Without a window manager nobody hands the keyboard back after a dialog.
    QWidget& activate();
    /// To whichever widget has the keyboard.
    void press(const QString& keys);
    void type(const QString& text);
    /// Through the search panel, to the first hit.
    void goTo(const QString& query);
    /// Through the command palette.
    void command(const QString& name);
    /// Types into the dialog that is open or about to open, and presses Enter.
    void answer(const QString& text);
    /// Clicks that button of the next message box.
    void answerNextBox(QMessageBox::StandardButton button);
    /// Replaces the text of the inspector's field with that name.
    void fill(const QString& name, const QString& text);
    void click(const QString& buttonText);

    /// The one in sight with that accessible name; any, where the name is empty.
    template <typename Widget>
    Widget& find(const QString& name = {}) const {
        Widget* found = nullptr;
        INFO(name.toStdString());
        REQUIRE(eventually([&] {
            for (Widget* widget : window.findChildren<Widget*>()) {
                if (widget->isVisible() && (name.isEmpty() || widget->accessibleName() == name)) {
                    found = widget;
                }
            }
            return found != nullptr;
        }));
        return *found;
    }
    /// Whether a label in sight contains the text.
    bool shows(const QString& text) const;

    TemporaryFolder folder;
    MainWindow window;
    /// Of the last message box that was answered.
    QString boxText;
};

} // namespace graphloupe::test
