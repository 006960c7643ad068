#include "app/window/main_window.h"

#include "app/window/menus.h"
#include "app/window/recovery.h"
#include "app/window/settings.h"
#include "app/window/status_bar.h"
#include "app/window/tab.h"
#include "widgets/controls/banner.h"
#include "widgets/controls/parts.h"
#include "widgets/debugger/debugger.h"

#include <QBoxLayout>
#include <QCloseEvent>
#include <QMenuBar>
#include <QScreen>
#include <QTabBar>
#include <QToolBar>

namespace graphloupe {
namespace {

QToolBar* toolBar(const QString& name, const QList<QAction*>& actions) {
    auto* bar = new QToolBar(name);
    bar->setAccessibleName(name);
    bar->setIconSize({20, 20});
    for (QAction* action : actions) {
        bar->addAction(action ? action : bar->addSeparator());
    }
    return bar;
}

} // namespace

MainWindow::MainWindow(QWidget* parent) : QMainWindow(parent), workspace_(new Workspace), banner_(new Banner) {
    setAcceptDrops(true);
    auto* center = new QWidget;
    QBoxLayout* column = tightColumn(center);
    column->addWidget(buildMenusAndToolBar());
    column->addWidget(banner_);
    column->addWidget(workspace_, 1);
    setCentralWidget(center);
    setStatusBar(new StatusBar(*workspace_, this));
    connect(workspace_, &Workspace::stateChanged, this, &MainWindow::updateTitle);
}

void MainWindow::showAsLastTime() {
    if (!restoreGeometry(settings::value("geometry").toByteArray())) {
        // Only the window manager knows how large the frame will be, and a maximised window is its to fit.
        constexpr QSize roomForFrame(16, 80);
        const QSize size = usualSize.boundedTo(screen()->availableSize() - roomForFrame);
        resize(size);
        setWindowState(size == usualSize ? Qt::WindowNoState : Qt::WindowMaximized);
    }
    show();
}

MainWindow::~MainWindow() {
    // The tab bar and the views go in no fixed order, and nothing should look at one that is half gone.
    workspace_->blockSignals(true);
    workspace_->tabBar()->blockSignals(true);
}

QWidget* MainWindow::buildMenusAndToolBar() {
    auto* file = new FileMenu(*workspace_, this);
    auto* edit = new EditMenu(*workspace_, this);
    auto* view = new ViewMenu(*workspace_, this);
    auto* go = new GoMenu(*workspace_, this);
    for (QMenu* menu : std::initializer_list<QMenu*>{file, edit, view, go, new DebugMenu(*workspace_, this),
                                                     new HelpMenu(*workspace_, this)}) {
        menuBar()->addMenu(menu);
    }
    keepLettersForMenus(this);

    QToolBar* debug = toolBar(tr("Debug"), {});
    connect(workspace_, &Workspace::viewChanged, debug, [this, debug] {
        debug->clear();
        if (const DocumentView* current = workspace_->currentView()) {
            debug->addActions(current->debugger().toolBarActions());
        }
    });
    auto* bar = new QFrame;
    theme::setLook(bar, theme::Look::Bar);
    auto* row = new QHBoxLayout(bar);
    row->setContentsMargins(8, 3, 8, 5);
    row->setSpacing(2);
    row->addWidget(toolBar(tr("File"), {file->openAction, file->saveAction, nullptr, edit->undoAction, edit->redoAction,
                                        nullptr, go->backAction, go->forwardAction, nullptr}));
    row->addWidget(workspace_->tabBar(), 1, Qt::AlignVCenter);
    row->addWidget(debug);
    row->addWidget(toolBar(tr("Panels"), QList<QAction*>{nullptr, go->findAction} + view->sideToggles));
    return bar;
}

void MainWindow::updateTitle() {
    const Tab* tab = workspace_->currentTab();
    setWindowTitle(tab ? tab->origin().title() + "[*] – Graphloupe" : QStringLiteral("Graphloupe"));
    setWindowModified(tab && tab->view() && tab->view()->document().storage().isModified());
}

void MainWindow::offerLostWork() {
    const std::vector<LostWork> lost = LostWork::findAll();
    QStringList titles;
    for (const LostWork& work : lost) {
        titles.append(work.origin.title());
    }
    if (lost.empty()) {
        return;
    }
    banner_->showMessage(tr("Graphloupe ended before the edits to %1 were saved.").arg(titles.join(", ")),
                         Severity::Warning);
    banner_->addButton(tr("Recover"), [this, lost] {
        for (const LostWork& work : lost) {
            workspace_->recover(work);
        }
    });
    banner_->addButton(tr("Discard"), [lost] { std::ranges::for_each(lost, &LostWork::discard); });
}

void MainWindow::closeEvent(QCloseEvent* event) {
    settings::setValue("geometry", saveGeometry());
    event->setAccepted(workspace_->closeAll([this] { close(); }));
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!event->source() && Workspace::canOpen(*event->mimeData())) {
        event->setDropAction(Qt::CopyAction);
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event) {
    workspace_->openMimeData(*event->mimeData());
    event->setDropAction(Qt::CopyAction);
    event->accept();
}

} // namespace graphloupe
