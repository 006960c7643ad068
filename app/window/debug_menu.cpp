#include "app/window/menus.h"
#include "app/window/shrinking.h"
#include "widgets/debugger/debugger.h"

namespace graphloupe {

DebugMenu::DebugMenu(Workspace& workspace, QWidget* window) : Menu(tr("&Debug"), workspace, window) {
    using Panel = Debugger::Panel;
    addActionsOfView([](DocumentView& view) { return view.debugger().menuActions(); });
    add({tr("Shrink…"), {}, [&workspace](DocumentView& view) { askToShrink(view, workspace); }});
    QMenu* menu = addMenu(tr("Panels"));
    for (const auto& [panel, shortcut] : {std::pair{Panel::Tensor, "Alt+7"},
                                          {Panel::Inputs, "Alt+8"},
                                          {Panel::CallStack, ""},
                                          {Panel::Breakpoints, "Alt+9"},
                                          {Panel::Watches, ""},
                                          {Panel::Profile, ""}}) {
        const QString name = Debugger::panelTitle(panel);
        add({name, shortcut, [name](DocumentView& view) { view.focusPanel(name); }}, menu);
    }
}

} // namespace graphloupe
