#pragma once

#include "widgets/canvas/canvas.h"
#include "widgets/debugger/debug_session.h"
#include "widgets/debugger/debugger.h"

#include <QMainWindow>

#include <catch2/catch_test_macros.hpp>

namespace graphloupe::test {

/// A canvas with the debugger's menu and all of its panels in view.
class Bench {
public:
    explicit Bench(Model model);
    /// From ONNX's textual syntax, without the header.
    explicit Bench(const std::string& graph);

    /// Until the run rests and the panels have their answers.
    void settle();
    void press(QKeyCombination keys);
    void trigger(Debugger::Action action);
    void select(const std::string& node);
    void selectValue(const std::string& value);
    /// Picks the source in the editor called `name`, and types into the first of its fields.
    void choose(const QString& name, const QString& source, const QString& text = {});
    /// Presses OK in the dialog that is open.
    void acceptDialog();

    template <typename Widget>
    Widget* named(const QString& accessibleName) const {
        const auto all = window.findChildren<Widget*>();
        const auto found = std::ranges::find_if(all, [&](const Widget* widget) {
            return widget->isVisible() && widget->accessibleName() == accessibleName;
        });
        REQUIRE(found != all.end());
        return *found;
    }
    /// Of the label with this object name; empty while it is hidden.
    std::string text(const char* objectName) const;
    std::string status() const { return text("runStatus"); }
    /// The rows of a list, with `|` between columns.
    std::vector<std::string> rows(const QString& list) const;
    /// What the tensor view copies.
    std::vector<double> shownNumbers();
    const RunState& state() const { return debugger.session().state(); }

    Document document;
    QMainWindow window;
    Canvas* canvas = new Canvas(&window);
    Debugger debugger{document, *canvas};
};

} // namespace graphloupe::test
