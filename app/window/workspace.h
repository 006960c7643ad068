#pragma once

#include "widgets/document/origin.h"

#include <QStackedWidget>

#include <functional>

class QMimeData;
class QTabBar;

namespace graphloupe {

class DocumentView;
class Tab;
class WeightBrowser;
struct LostWork;

/// The open tabs, or the welcome page while there are none.
class Workspace : public QStackedWidget {
    Q_OBJECT

public:
    explicit Workspace(QWidget* parent = nullptr);

    /// For the window to place.
    QTabBar* tabBar() const { return bar_; }
    std::vector<Tab*> tabs() const;
    Tab* currentTab() const;
    /// Null where no model is on show.
    DocumentView* currentView() const;
    /// Null unless a file of weights alone is on show.
    WeightBrowser* currentWeights() const;

    /// A file that is open already just comes to the front.
    Tab* open(Origin origin);
    void openWithDialog();
    /// Files that were copied, or else the text.
    void openClipboard();
    void openExample();
    /// Whether it has anything that `openMimeData` can use.
    static bool canOpen(const QMimeData& data);
    void openMimeData(const QMimeData& data);
    void recover(const LostWork& work);

    /// Asks about unsaved edits. Where that starts a save, the tab closes after it.
    void close(Tab* tab);
    /// False where some tab has to stay for now; `retry` is then called if it was only waiting for a save.
    bool closeAll(const std::function<void()>& retry);
    void cycle(int steps);

Q_SIGNALS:
    void viewOpened(graphloupe::DocumentView* view);
    /// `currentView` is another.
    void viewChanged();
    /// Anything that the state of a command or a title may depend on.
    void stateChanged();
    /// Empty when another tab comes to the front.
    void statusMessage(const QString& message);

private:
    void adopt(Tab* tab);
    void tell(Tab* tab, const QString& message);
    void showCurrent();
    void updateTitles();
    bool mayClose(Tab* tab, const std::function<void()>& retry);
    void remove(Tab* tab);
    int barIndexOf(const Tab* tab) const;

    QTabBar* bar_;
    QWidget* welcome_ = nullptr;
};

} // namespace graphloupe
