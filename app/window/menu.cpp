#include "app/window/menu.h"

#include "widgets/theme/theme.h"

#include <QPointer>

namespace graphloupe {
namespace {

QAction* addTo(QMenu& menu, const QString& text, const QString& shortcuts, const QString& icon) {
    QAction* action = menu.addAction(icon.isEmpty() ? QIcon() : theme::icon(icon), text);
    if (!shortcuts.isEmpty()) {
        action->setShortcuts(QKeySequence::listFromString(shortcuts));
        action->setToolTip(action->iconText() + " (" + action->shortcut().toString(QKeySequence::NativeText) + ')');
    }
    return action;
}

} // namespace

Menu::Menu(const QString& title, Workspace& workspace, QWidget* parent) : QMenu(title, parent), workspace_(workspace) {}

QAction* Menu::add(Command command, QMenu* submenu) {
    QAction* action = addTo(submenu ? *submenu : *this, command.text, command.shortcuts, command.icon);
    connect(action, &QAction::triggered, this,
            [this, run = std::move(command.run)] { run(*workspace_.currentView()); });
    onStateChanged([action, fits = std::move(command.fits)](DocumentView* view) {
        action->setEnabled(view && (!fits || fits(*view)));
    });
    return action;
}

QAction* Menu::addGeneral(const QString& text, const QString& shortcuts, std::function<void()> run,
                          const QString& icon) {
    QAction* action = addTo(*this, text, shortcuts, icon);
    connect(action, &QAction::triggered, this, std::move(run));
    return action;
}

void Menu::addActionsOfView(std::function<QList<QAction*>(DocumentView&)> actionsOf) {
    connect(&workspace_, &Workspace::viewChanged, this,
            [this, end = addSeparator(), actionsOf = std::move(actionsOf),
             shown = std::make_shared<QList<QPointer<QAction>>>()] {
                for (const QPointer<QAction>& action : std::exchange(*shown, {})) {
                    if (action) {
                        removeAction(action);
                    }
                }
                for (QAction* action :
                     workspace_.currentView() ? actionsOf(*workspace_.currentView()) : QList<QAction*>()) {
                    insertAction(end, action);
                    shown->append(action);
                }
            });
}

void Menu::onStateChanged(std::function<void(DocumentView*)> update) {
    update(workspace_.currentView());
    connect(&workspace_, &Workspace::stateChanged, this,
            [this, update = std::move(update)] { update(workspace_.currentView()); });
}

} // namespace graphloupe
