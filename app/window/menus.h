#pragma once

#include "app/window/menu.h"

namespace graphloupe {

class FileMenu : public Menu {
public:
    FileMenu(Workspace& workspace, QWidget* window);

    QAction* openAction = nullptr;
    QAction* saveAction = nullptr;

private:
    void addRecentFiles();
    void addBackEnds();
};

class EditMenu : public Menu {
public:
    EditMenu(Workspace& workspace, QWidget* window);

    QAction* undoAction = nullptr;
    QAction* redoAction = nullptr;

private:
    void addHistory();
    void addClipboard();
    void addNodeCommands();
    void addValueCommands();
    void addModelCommands();
    void adopt(DocumentView* view);

    /// Their keys mean something else in other panels, so they work in the canvas and the outline alone.
    QList<QAction*> graphKeys_;
    /// For context menus.
    QList<QAction*> forSelection_;
};

class ViewMenu : public Menu {
public:
    ViewMenu(Workspace& workspace, QWidget* window);

    QList<QAction*> sideToggles;

private:
    void addPanels();
    void addThemes();
};

class GoMenu : public Menu {
public:
    GoMenu(Workspace& workspace, QWidget* window);

    QAction* backAction = nullptr;
    QAction* forwardAction = nullptr;
    QAction* findAction = nullptr;
};

class DebugMenu : public Menu {
public:
    DebugMenu(Workspace& workspace, QWidget* window);
};

class HelpMenu : public Menu {
public:
    HelpMenu(Workspace& workspace, QWidget* window);
};

} // namespace graphloupe
