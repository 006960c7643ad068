#include "app/window/command_palette.h"
#include "app/window/menus.h"
#include "app/window/panel_layout.h"
#include "app/window/settings.h"
#include "widgets/canvas/canvas.h"

#include <QActionGroup>

namespace graphloupe {

ViewMenu::ViewMenu(Workspace& workspace, QWidget* window) : Menu(tr("&View"), workspace, window) {
    addGeneral(tr("Command &Palette…"), "Ctrl+P; Ctrl+Shift+P", [window] { showCommandPalette(window); });
    addSeparator();
    addActionsOfView([](DocumentView& view) { return view.canvas().viewActions(); });
    addPanels();
    addThemes();
    // F11 steps into a node.
    addGeneral(tr("F&ull Screen"), "Ctrl+Shift+F",
               [window] { window->setWindowState(window->windowState() ^ Qt::WindowFullScreen); });
}

void ViewMenu::addPanels() {
    using Side = PanelLayout::Side;
    QMenu* menu = addMenu(tr("Pa&nels"));
    const auto addPanel = [&](const QString& name, const QString& shortcut) {
        add({name, shortcut, [name](DocumentView& view) { view.focusPanel(name); },
             [name](DocumentView& view) { return name != panels::source || view.document().model().sourceText; }},
            menu);
    };
    add({tr("Graph"), "Alt+0", [](DocumentView& view) { view.canvas().setFocus(); }}, menu);
    addPanel(panels::outline, "Alt+1");
    addPanel(panels::source, "Alt+2");
    addPanel(panels::summary, "Alt+3");
    addPanel(panels::inspector, "Ctrl+Return; Ctrl+Enter; Alt+4");
    addPanel(panels::history, "Alt+5");
    addPanel(panels::problems, "Alt+6");
    menu->addSeparator();
    const auto addToggle = [&](Side side, const QString& text, const QString& shortcut, const QString& icon) {
        QAction* toggle =
            add({text,
                 shortcut,
                 [side](DocumentView& view) { view.panels().setShown(side, !view.panels().isShown(side)); },
                 {},
                 icon},
                menu);
        sideToggles.append(toggle);
    };
    addToggle(Side::Left, tr("Toggle the Left Panels"), "Ctrl+B", "panel-left");
    addToggle(Side::Bottom, tr("Toggle the Bottom Panels"), "Ctrl+J", "panel-bottom");
    addToggle(Side::Right, tr("Toggle the Right Panels"), "Ctrl+Alt+B", "panel-right");
    add({tr("Reset the Panels"), {}, [](DocumentView& view) { view.panels().reset(); }}, menu);
}

void ViewMenu::addThemes() {
    QMenu* menu = addMenu(tr("&Theme"));
    auto* group = new QActionGroup(menu);
    for (const auto& [mode, name] : {std::pair{theme::Mode::System, tr("Follow the System")},
                                     {theme::Mode::Light, tr("Light")},
                                     {theme::Mode::Dark, tr("Dark")}}) {
        QAction* action = menu->addAction(name, [mode] { settings::setThemeMode(mode); });
        action->setCheckable(true);
        action->setChecked(mode == theme::mode());
        group->addAction(action);
    }
}

} // namespace graphloupe
