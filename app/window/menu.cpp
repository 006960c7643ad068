#include "app/window/menu.h"

#include "widgets/theme/theme.h"

#include <QCoreApplication>
#include <QKeyEvent>
#include <QMenuBar>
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

class MenuLetters : public QObject {
public:
    using QObject::QObject;

protected:
    bool eventFilter(QObject* watched, QEvent* event) override {
        if (event->type() != QEvent::ShortcutOverride ||
            !(qobject_cast<QMenu*>(watched) || qobject_cast<QMenuBar*>(watched))) {
            return false;
        }
        const auto& key = *static_cast<QKeyEvent*>(event);
        const bool isLetter = !key.modifiers() && key.key() >= Qt::Key_A && key.key() <= Qt::Key_Z;
        if (isLetter) {
            event->accept();
        }
        return isLetter;
    }
};

} // namespace

void keepLettersForMenus(QObject* owner) {
    QCoreApplication::instance()->installEventFilter(new MenuLetters(owner));
}

Menu::Menu(const QString& title, Workspace& workspace, QWidget* parent) : QMenu(title, parent), workspace_(workspace) {}

QAction* Menu::add(Command command, QMenu* submenu) {
    QAction* action = addTo(submenu ? *submenu : *this, command.text, command.shortcuts, command.icon);
    connect(action, &QAction::triggered, this,
            [this, run = std::move(command.run), runOnWeights = command.runOnWeights] {
                if (DocumentView* view = workspace_.currentView()) {
                    run(*view);
                } else if (workspace_.currentWeights()) {
                    runOnWeights(*workspace_.currentTab());
                }
            });
    onStateChanged(
        [this, action, fits = std::move(command.fits), fitsWeights = bool(command.runOnWeights)](DocumentView* view) {
            action->setEnabled(view ? !fits || fits(*view) : fitsWeights && workspace_.currentWeights());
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
