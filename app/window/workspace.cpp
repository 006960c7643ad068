#include "app/window/workspace.h"

#include "app/window/document_view.h"
#include "app/window/file_filters.h"
#include "app/window/panel_layout.h"
#include "app/window/questions.h"
#include "app/window/recovery.h"
#include "app/window/saving.h"
#include "app/window/settings.h"
#include "app/window/tab.h"
#include "app/window/welcome_page.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/banner.h"
#include "widgets/controls/parts.h"
#include "widgets/debugger/debugger.h"
#include "widgets/weights/weight_browser.h"

#include <QApplication>
#include <QClipboard>
#include <QFileDialog>
#include <QHash>
#include <QMimeData>
#include <QResource>
#include <QTabBar>
#include <QTimer>

namespace graphloupe {
namespace {

bool isSameFile(const Origin& a, const Origin& b) {
    std::error_code unreadable;
    return a.options.dumpIndex == b.options.dumpIndex && a.options.entry == b.options.entry &&
           std::filesystem::equivalent(a.path, b.path, unreadable);
}

QStringList localFiles(const QMimeData& data) {
    QStringList files;
    for (const QUrl& url : data.urls()) {
        if (url.isLocalFile()) {
            files.append(url.toLocalFile());
        }
    }
    return files;
}

/// Calls `then` once the document has nothing left to do, unless a dialog is open by then, whose tab must not close.
void whenIdle(Document& document, const std::function<void()>& then) {
    auto* waiter = new QObject(&document);
    QObject::connect(&document, &Document::stateChanged, waiter, [&document, waiter, then] {
        if (document.tasks().activity().name.isEmpty()) {
            document.disconnect(waiter);
            waiter->deleteLater();
            QTimer::singleShot(0, &document, [then] {
                if (!QApplication::activeModalWidget()) {
                    then();
                }
            });
        }
    });
}

} // namespace

Workspace::Workspace(QWidget* parent) : QStackedWidget(parent), bar_(new QTabBar(this)) {
    bar_->setObjectName("documents");
    bar_->setAccessibleName(tr("Open models"));
    bar_->setTabsClosable(true);
    bar_->setMovable(true);
    bar_->setExpanding(false);
    bar_->setElideMode(Qt::ElideMiddle);
    connect(bar_, &QTabBar::currentChanged, this, &Workspace::showCurrent);
    connect(bar_, &QTabBar::tabCloseRequested, this, [this](int index) { close(bar_->tabData(index).value<Tab*>()); });
    connect(this, &Workspace::stateChanged, this, &Workspace::updateTitles);
    // Later, since files from the command line make the welcome page needless.
    QMetaObject::invokeMethod(this, &Workspace::showCurrent, Qt::QueuedConnection);
}

std::vector<Tab*> Workspace::tabs() const {
    std::vector<Tab*> all;
    for (int index = 0; index < bar_->count(); ++index) {
        if (auto* tab = bar_->tabData(index).value<Tab*>()) {
            all.push_back(tab);
        }
    }
    return all;
}

int Workspace::barIndexOf(const Tab* tab) const {
    const std::vector<Tab*> all = tabs();
    return static_cast<int>(std::ranges::find(all, tab) - all.begin());
}

Tab* Workspace::currentTab() const {
    return bar_->tabData(bar_->currentIndex()).value<Tab*>();
}

DocumentView* Workspace::currentView() const {
    return currentTab() ? currentTab()->view() : nullptr;
}

WeightBrowser* Workspace::currentWeights() const {
    return currentTab() ? currentTab()->weights() : nullptr;
}

Tab* Workspace::open(Origin origin) {
    for (Tab* tab : tabs()) {
        if (origin.copy.empty() && tab->error().isEmpty() && isSameFile(tab->origin(), origin)) {
            bar_->setCurrentIndex(barIndexOf(tab));
            return tab;
        }
    }
    auto* tab = new Tab(std::move(origin));
    addWidget(tab);
    connect(tab, &Tab::closeRequested, this, [this, tab] { close(tab); });
    connect(tab, &Tab::opened, this, [this, tab] { adopt(tab); });
    connect(tab, &Tab::weightsOpened, this, [this, tab] {
        settings::addRecentFile(tab->origin().path);
        connect(tab->weights(), &WeightBrowser::notice, this,
                [this, tab](const QString& message) { tell(tab, message); });
        if (tab == currentTab()) {
            showCurrent();
        }
    });
    {
        const QSignalBlocker quiet(bar_);
        const int index = bar_->addTab({});
        bar_->setTabData(index, QVariant::fromValue(tab));
        bar_->setCurrentIndex(index);
    }
    showCurrent();
    return tab;
}

void Workspace::tell(Tab* tab, const QString& message) {
    if (tab == currentTab()) {
        Q_EMIT statusMessage(message);
    } else {
        tab->waitingMessage = message;
    }
}

void Workspace::adopt(Tab* tab) {
    DocumentView& view = *tab->view();
    Document& document = view.document();
    const auto remember = [&document] {
        if (!document.storage().path().empty()) {
            settings::addRecentFile(document.storage().path());
        }
    };
    remember();
    for (const auto signal : {&Document::stateChanged, &Document::selectionChanged, &Document::analysisFinished}) {
        connect(&document, signal, this, &Workspace::stateChanged);
    }
    connect(&document, &Document::shownGraphChanged, this, &Workspace::stateChanged);
    connect(&view.debugger(), &Debugger::stateChanged, this, &Workspace::stateChanged);
    connect(&view.panels(), &PanelLayout::changed, this, &Workspace::stateChanged);
    connect(&document, &Document::notice, this, [this, tab](const QString& message, Severity severity) {
        if (severity == Severity::Note) {
            tell(tab, message);
        }
    });
    connect(&document, &Document::saveFinished, &view, [remember](const QString& error) {
        if (error.isEmpty()) {
            remember();
        }
    });
    connect(&document, &Document::partExtracted, this, [this](const Origin& part) { open(part); });
    Q_EMIT viewOpened(&view);
    if (&view == currentView()) {
        showCurrent();
    }
}

void Workspace::openWithDialog() {
    const QString folder = QFileInfo(settings::recentFiles().value(0)).path();
    for (const QString& file : QFileDialog::getOpenFileNames(this, tr("Open"), folder, openFilters())) {
        open({.path = toPath(file)});
    }
}

void Workspace::openClipboard() {
    if (const QMimeData* data = QGuiApplication::clipboard()->mimeData(); data && canOpen(*data)) {
        openMimeData(*data);
    } else {
        Q_EMIT statusMessage(tr("The clipboard holds no text and no file."));
    }
}

bool Workspace::canOpen(const QMimeData& data) {
    return !localFiles(data).empty() || (data.hasText() && !data.hasUrls());
}

void Workspace::openMimeData(const QMimeData& data) {
    const QStringList files = localFiles(data);
    for (const QString& file : files) {
        open({.path = toPath(file)});
    }
    if (files.empty()) {
        open(Origin::ofBytes(data.text().toStdString(), {}));
    }
}

void Workspace::openExample() {
    const QString name = QStringLiteral("keyword_spotter.onnx");
    const Tab* tab = open(Origin::ofBytes(QResource(":/examples/" + name).uncompressedData().toStdString(), name));
    connect(tab, &Tab::opened, this, [](DocumentView* view) {
        const auto addButton = [view](const QString& text, Debugger::Action action) {
            view->banner().addButton(text, [view, action] { view->debugger().action(action)->trigger(); });
        };
        view->banner().showMessage(tr("This model has a bug: all its outputs are NaN. Can you find it?"),
                                   Severity::Note);
        addButton(tr("Step (F10)"), Debugger::Action::StepOver);
        addButton(tr("Find First NaN (F8)"), Debugger::Action::FindFirstNan);
    });
}

void Workspace::recover(const LostWork& work) {
    const auto replay = [work](DocumentView* view) {
        Document& document = view->document();
        if (work.edits.empty()) {
            work.discard();
            return;
        }
        // Should the edits be refused, they stay on disk to be offered again.
        auto* waiter = new QObject(&document);
        connect(&document, &Document::modelChanged, waiter, [work] { work.discard(); });
        connect(&document, &Document::modelReplaced, waiter, [work] { work.discard(); });
        connect(&document, &Document::partExtracted, waiter, [work] { work.discard(); });
        connect(&document, &Document::notice, waiter, &QObject::deleteLater);
        document.repeat("Recovered edits", work.edits);
    };
    if (const Tab* tab = open(work.origin); tab->view()) {
        replay(tab->view());
    } else {
        connect(tab, &Tab::opened, this, replay);
    }
}

bool Workspace::mayClose(Tab* tab, const std::function<void()>& retry) {
    if (!tab->view()) {
        return true;
    }
    finishTyping();
    Document& document = tab->view()->document();
    if (!document.storage().isModified() && document.tasks().activity().name.isEmpty()) {
        return true;
    }
    bar_->setCurrentIndex(barIndexOf(tab));
    if (!document.tasks().activity().name.isEmpty()) {
        Q_EMIT statusMessage(tr("It closes once this has finished, or been cancelled."));
        whenIdle(document, retry);
        return false;
    }
    const UnsavedChoice choice = askAboutUnsaved(this, document.title());
    if (choice == UnsavedChoice::Save && save(document, this)) {
        whenIdle(document, [&document, retry] {
            if (!document.storage().isModified()) {
                retry();
            }
        });
    }
    return choice == UnsavedChoice::Discard;
}

void Workspace::close(Tab* tab) {
    // A retry may come for a tab that has been closed, but not yet deleted.
    if (tab && indexOf(tab) >= 0 && mayClose(tab, [this, tab] { close(tab); })) {
        remove(tab);
    }
}

bool Workspace::closeAll(const std::function<void()>& retry) {
    // Tabs without edits stay, so that cancelling the quit loses none of them.
    for (Tab* tab : tabs()) {
        if (!mayClose(tab, retry)) {
            return false;
        }
        if (tab->view() && tab->view()->document().storage().isModified()) {
            remove(tab);
        }
    }
    return true;
}

void Workspace::remove(Tab* tab) {
    if (tab == currentTab()) {
        Q_EMIT statusMessage({});
    }
    bar_->removeTab(barIndexOf(tab));
    removeWidget(tab);
    tab->deleteLater();
    showCurrent();
}

void Workspace::cycle(int steps) {
    if (bar_->count() > 0) {
        bar_->setCurrentIndex((bar_->currentIndex() + steps + bar_->count()) % bar_->count());
    }
}

void Workspace::showCurrent() {
    if (!currentTab() && !welcome_) {
        welcome_ = new WelcomePage(*this);
        addWidget(welcome_);
    }
    QWidget* page = currentTab() ? currentTab() : welcome_;
    if (page != currentWidget()) {
        Q_EMIT statusMessage(currentTab() ? std::exchange(currentTab()->waitingMessage, {}) : QString());
    }
    setCurrentWidget(page);
    currentWidget()->setFocus();
    Q_EMIT viewChanged();
    Q_EMIT stateChanged();
}

void Workspace::updateTitles() {
    QHash<QString, int> pastesByTitle;
    int index = 0;
    for (const Tab* tab : tabs()) {
        const bool modified = tab->view() && tab->view()->document().storage().isModified();
        QString title = tab->origin().title();
        // Two dumps of one model are often pasted side by side.
        if (const int earlier = tab->origin().path.empty() ? pastesByTitle[title]++ : 0; earlier > 0) {
            title += QStringLiteral(" %1").arg(earlier + 1);
        }
        const QString text = title.replace('&', "&&") + (modified ? " •" : "");
        if (bar_->tabText(index) != text) {
            bar_->setTabText(index, text);
        }
        bar_->setTabToolTip(index++, plainToolTip(toQString(tab->origin().path)));
    }
}

} // namespace graphloupe
