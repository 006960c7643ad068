#pragma once

#include "widgets/canvas/canvas_actions.h"

#include <QMarginsF>
#include <QTimer>

class QFrame;
class QLabel;
class QPainter;
class QProgressBar;

namespace graphloupe {

class Minimap;
class KindLegend;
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
    /// The strips along the flow that the widgets lie in. The minimap only shows beside a part of the scene.
    QMarginsF coveredMargins(bool withMinimap);
    /// In widget coordinates.
    void paint(QPainter& painter, const PictureStyle& style) const;

private:
    void makeButtons();
    void makeProgress();
    void showProgress();
    /// Sizes the buttons and the legend for the scene, and tells whether the legend is to be shown.
    bool adaptToScene();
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
    KindLegend* legend_;
    QFrame* buttons_ = nullptr;
    QFrame* progress_ = nullptr;
    QLabel* progressText_ = nullptr;
    QProgressBar* progressBar_ = nullptr;
    QTimer progressTimer_;
};

} // namespace graphloupe
