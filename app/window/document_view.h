#pragma once

#include "widgets/document/document.h"

#include <QWidget>

class QMenu;

namespace graphloupe {

class Banner;
class Canvas;
class Debugger;
class PanelLayout;
class Recovery;
struct CanvasTarget;

namespace panels {
inline const QString source = QStringLiteral("Source");
inline const QString outline = QStringLiteral("Outline");
inline const QString search = QStringLiteral("Search");
inline const QString summary = QStringLiteral("Summary");
inline const QString history = QStringLiteral("History");
inline const QString inspector = QStringLiteral("Inspector");
inline const QString problems = QStringLiteral("Problems");
} // namespace panels

/// One document with its canvas, its debugger and its panels.
class DocumentView : public QWidget {
    Q_OBJECT

public:
    DocumentView(Model model, Origin origin, QWidget* parent = nullptr);
    ~DocumentView() override;

    Document& document() { return document_; }
    Canvas& canvas() const { return *canvas_; }
    Debugger& debugger() const { return *debugger_; }
    PanelLayout& panels() const { return *panels_; }
    Banner& banner() const { return *banner_; }

    /// Brings the panel up and gives it the keyboard.
    void focusPanel(const QString& name);
    /// Asks which dump of the log to show.
    void chooseDump();
    /// Asks first where that would lose edits.
    void reload(Origin origin);
    /// Whether there are edits that can be made again to what the file holds now.
    bool canReloadKeepingEdits() const;
    void reloadKeepingEdits();
    /// Whether the analysis and the layout have caught up with the model.
    bool isSettled() const;

Q_SIGNALS:
    /// The receiver adds the edit commands that fit the selection.
    void selectionMenuNeeded(QMenu* menu);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void addBrowsingPanels();
    void addInspector();
    void addDebuggerPanels();
    void greet();
    void offerReload();
    void addReloadButtons();
    void showSaveOutcome(const QString& error, const std::vector<UnusedDataFile>& unused);
    void offerToPrune(std::vector<UnusedDataFile> unused);
    void withdrawQuestions();
    void showProblems();
    void showTensorIfAny();
    void showContextMenu(const CanvasTarget& target, const QPoint& position);

    Document document_;
    Canvas* canvas_;
    Banner* banner_;
    PanelLayout* panels_ = nullptr;
    std::unique_ptr<Debugger> debugger_;
    std::unique_ptr<Recovery> recovery_;
    bool problemsTold_ = false;
};

} // namespace graphloupe
