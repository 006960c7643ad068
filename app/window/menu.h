#pragma once

#include "app/window/document_view.h"
#include "app/window/workspace.h"

#include <QMenu>

namespace graphloupe {

/// A menu whose commands work on the current view, and are enabled when they fit it.
class Menu : public QMenu {
public:
    struct Command {
        QString text;
        /// Alternatives are joined by `; `.
        QString shortcuts;
        std::function<void(DocumentView&)> run;
        /// Null for whenever a model is open.
        std::function<bool(DocumentView&)> fits;
        QString icon;
        /// What it does in a tab of weights alone. Null for nothing.
        std::function<void(Tab&)> runOnWeights;
    };

    Menu(const QString& title, Workspace& workspace, QWidget* parent);

protected:
    QAction* add(Command command, QMenu* submenu = nullptr);
    /// One that needs no model.
    QAction* addGeneral(const QString& text, const QString& shortcuts, std::function<void()> run,
                        const QString& icon = {});
    /// Keeps the current view's own actions at this place in the menu.
    void addActionsOfView(std::function<QList<QAction*>(DocumentView&)> actionsOf);
    /// Calls it with the current view, or null, whenever a command's state may have changed.
    void onStateChanged(std::function<void(DocumentView*)> update);

    Workspace& workspace_;
};

/// While a menu is open the menu bar has the focus, which would let the single-letter shortcuts of the menus' own
/// actions take the letters that pick an item. Lasts as long as `owner`.
void keepLettersForMenus(QObject* owner);

} // namespace graphloupe
