#include "app/window/command_palette.h"

#include "widgets/controls/picker.h"

#include <QMenu>
#include <QMenuBar>
#include <QPointer>

namespace graphloupe {
namespace {

struct Commands {
    std::vector<Row> rows;
    std::vector<QPointer<QAction>> actions;

    void collect(const QWidget& menu, const QString& path) {
        for (QAction* action : menu.actions()) {
            const QString name = QString(action->text()).replace("&&", "\n").remove('&').replace('\n', '&');
            if (const QMenu* submenu = action->menu()) {
                collect(*submenu, path.isEmpty() ? name : path + " › " + name);
            } else if (!action->isSeparator() && action->isEnabled() && action->isVisible()) {
                const QString keys = action->shortcut().toString(QKeySequence::NativeText);
                rows.push_back({.text = name + (action->isChecked() ? "  ✓" : ""),
                                .detail = keys.isEmpty() ? path : path + "  ·  " + keys});
                actions.emplace_back(action);
            }
        }
    }
};

} // namespace

void showCommandPalette(QWidget* window) {
    Commands commands;
    commands.collect(*window->findChild<QMenuBar*>(), {});
    auto* picker = new Picker(Picker::tr("Run a command"), std::move(commands.rows), window);
    QObject::connect(picker, &Picker::chosen, window, [actions = std::move(commands.actions)](std::size_t row) {
        if (actions[row]) {
            QMetaObject::invokeMethod(actions[row], &QAction::trigger, Qt::QueuedConnection);
        }
    });
    picker->open();
}

} // namespace graphloupe
