#pragma once

#include "widgets/controls/row.h"

#include <QWidget>

#include <functional>

class QGridLayout;
class QLineEdit;
class QMenu;

namespace graphloupe {

/// A page of the inspector: sections of labelled rows.
class Form : public QWidget {
public:
    using Run = std::function<void()>;
    using Commit = std::function<void(const QString&)>;
    using FillMenu = std::function<void(QMenu&)>;

    Form();

    void title(const QString& text, const QString& subtitle, FillMenu menu = {});
    /// With `add`, it gets a plus button called `addName`.
    void section(const QString& heading, const QString& addName = {}, Run add = {});
    /// Where there is a label, `help` is its tooltip. Without one the widget takes the whole width.
    void row(const QString& label, QWidget* widget, const QString& help = {}, FillMenu menu = {});
    /// Nothing where the text is empty.
    void fact(const QString& label, const QString& text);
    void note(const QString& text);

    /// Calls `addRow` with each index, but for a long list only with the first few until the user asks for more.
    void rows(std::size_t count, const std::function<void(std::size_t)>& addRow);
    /// Says why below the field whose text was last committed, and leaves the text there. False if there is none.
    bool showRefusal(const QString& reason);

    /// Set by the inspector.
    std::size_t rowLimit = 0;
    Run showMore;

    /// `commit` gets text that the user has changed, on Enter or on leaving. Escape takes the change back.
    static QLineEdit* field(const QString& text, const QString& placeholder, Commit commit);
    static QWidget* link(Row row, Run run);
    /// With a line of facts below it, which wraps and is never cut.
    static QWidget* link(Row row, const QString& below, Run run);

private:
    void addMenuButton(const QString& name, FillMenu menu);

    QGridLayout* grid_;
    int row_ = 0;
};

} // namespace graphloupe
