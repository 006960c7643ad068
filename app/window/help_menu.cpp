#include "app/window/command_palette.h"
#include "app/window/menus.h"
#include "app/window/questions.h"

#include <QCoreApplication>

namespace graphloupe {

HelpMenu::HelpMenu(Workspace& workspace, QWidget* window) : Menu(tr("&Help"), workspace, window) {
    addGeneral(tr("&Commands and Their Keys…"), "F1", [window] { showCommandPalette(window); });
    addGeneral(tr("&About Graphloupe"), {}, [window] {
        tell(window, tr("Graphloupe %1").arg(QCoreApplication::applicationVersion()),
             tr("A debugger for neural-network graphs.\nBuilt on Qt, Graphviz, ONNX, ONNX Runtime and libtorch."));
    })->setMenuRole(QAction::AboutRole);
}

} // namespace graphloupe
