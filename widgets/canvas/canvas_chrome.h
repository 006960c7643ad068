#pragma once

#include "widgets/canvas/canvas_actions.h"

#include <QTimer>

class QFrame;
class QLabel;
class QPainter;
class QProgressBar;

namespace graphloupe {

class Minimap;
struct PictureStyle;

/// What floats over the picture: the minimap, the buttons, the progress bar, the legend, and the names of the groups
/// around the view.
class CanvasChrome {
public:
    CanvasChrome(Canvas& canvas, const SceneLayout& layout, Camera& camera, const CanvasSelection& selection,
                 const CanvasMarks& marks, CanvasNavigator& navigator, CanvasExporter& exporter,
                 const CanvasActions& actions);

    /// Shows, hides and places the widgets.
    void update();
    /// In widget coordinates.
    void paint(QPainter& painter, const PictureStyle& style) const;

private:
    void makeButtons();
    void makeProgress();
    void showProgress();
    QString locationText() const;
    void paintLegend(QPainter& painter, const PictureStyle& style) const;

    Canvas& canvas_;
    const SceneLayout& layout_;
    const Camera& camera_;
    const CanvasMarks& marks_;
    CanvasNavigator& navigator_;
    CanvasExporter& exporter_;
    const CanvasActions& actions_;
    Minimap* minimap_;
    QFrame* buttons_ = nullptr;
    QFrame* progress_ = nullptr;
    QLabel* progressText_ = nullptr;
    QProgressBar* progressBar_ = nullptr;
    QTimer progressTimer_;
};

} // namespace graphloupe
