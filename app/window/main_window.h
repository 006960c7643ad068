#pragma once

#include <QMainWindow>

namespace graphloupe {

class Banner;
class Workspace;

class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    static constexpr QSize usualSize{1600, 1000};

    explicit MainWindow(QWidget* parent = nullptr);
    ~MainWindow() override;

    Workspace& workspace() const { return *workspace_; }
    /// Where it was closed, or the first time so that it fits the screen with its frame.
    void showAsLastTime();
    /// Offers the unsaved edits that a crash left behind, if there are any.
    void offerLostWork();

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    QWidget* buildMenusAndToolBar();
    void updateTitle();

    Workspace* workspace_;
    Banner* banner_;
};

} // namespace graphloupe
