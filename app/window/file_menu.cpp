#include "app/window/comparing.h"
#include "app/window/exporting.h"
#include "app/window/menus.h"
#include "app/window/saving.h"
#include "app/window/settings.h"
#include "app/window/tab.h"
#include "core/compare/back_end.h"
#include "core/lower/export.h"
#include "widgets/canvas/canvas.h"
#include "widgets/common/plain_text.h"

#include <QDir>

namespace graphloupe {

FileMenu::FileMenu(Workspace& workspace, QWidget* window) : Menu(tr("&File"), workspace, window) {
    openAction = addGeneral(tr("&Open…"), "Ctrl+O", [this] { workspace_.openWithDialog(); }, "open");
    addRecentFiles();
    addGeneral(tr("Open the Clip&board"), {}, [this] { workspace_.openClipboard(); });
    addGeneral(tr("Open the E&xample"), {}, [this] { workspace_.openExample(); });
    add({tr("Re&load"),
         "Ctrl+R",
         [](DocumentView& view) { view.reload(view.document().storage().origin()); },
         [](DocumentView& view) { return !view.document().storage().path().empty(); },
         {},
         &Tab::load});
    add({tr("Reload and &Keep My Edits"), {}, &DocumentView::reloadKeepingEdits, &DocumentView::canReloadKeepingEdits});
    addSeparator();
    saveAction = add({tr("&Save"), "Ctrl+S", [](DocumentView& view) { save(view.document(), &view); }, {}, "save"});
    add({tr("Save &As…"), "Ctrl+Shift+S", [](DocumentView& view) { saveAs(view.document(), &view); }});
    addSeparator();
    add({tr("Co&mpare With…"), {}, compareWithFile});
    add({tr("Compare With &Folder of Tensors…"), {}, compareWithFolder});
    add({tr("Compare With &Dump…"), {}, compareWithDump, [](DocumentView& view) {
             return view.document().model().dumps.size() > 1;
         }});
    add({tr("Compare With Sa&ved"), {}, compareWithSaved});
    addBackEnds();
    addSeparator();
    add({tr("&Export as %1…").arg(displayText(exportFormat().title)), {}, askToExport, [](DocumentView& view) {
             return canExport(view.document().model());
         }});
    addActionsOfView([](DocumentView& view) {
        return QList{view.canvas().action(Canvas::Action::ExportGraph),
                     view.canvas().action(Canvas::Action::ExportView)};
    });
    QAction* close = addGeneral(tr("&Close Tab"), "Ctrl+W", [this] { workspace_.close(workspace_.currentTab()); });
    onStateChanged([this, close](DocumentView*) { close->setEnabled(workspace_.currentTab()); });
    addGeneral(tr("&Quit"), "Ctrl+Q", [window] { window->close(); })->setMenuRole(QAction::QuitRole);
}

void FileMenu::addBackEnds() {
    const std::span<const BackEnd> others = allBackEnds().subspan(1);
    QMenu* menu = others.empty() ? nullptr : addMenu(tr("Compare W&ith Back End"));
    for (const BackEnd& backEnd : others) {
        add({displayText(backEnd.title),
             {},
             [&backEnd](DocumentView& view) { compareWithBackEnd(view, backEnd); },
             [&backEnd](DocumentView& view) { return backEnd.appliesTo(view.document().model()); }},
            menu);
    }
}

void FileMenu::addRecentFiles() {
    QMenu* recent = addMenu(tr("Open &Recent"));
    const auto fill = [this, recent] {
        recent->clear();
        int number = 0;
        for (const QString& file : settings::recentFiles()) {
            recent->addAction(QDir::toNativeSeparators(file).replace('&', "&&"),
                              QKeySequence(QStringLiteral("Ctrl+%1").arg(++number)), this,
                              [this, file] { workspace_.open({.path = toPath(file)}); });
        }
        recent->addSeparator();
        recent->addAction(tr("Clear the List"), settings::clearRecentFiles)->setEnabled(number > 0);
    };
    fill();
    connect(this, &QMenu::aboutToShow, recent, fill);
    connect(&workspace_, &Workspace::viewOpened, recent, fill);
}

} // namespace graphloupe
