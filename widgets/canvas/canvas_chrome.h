#pragma once

#include "widgets/canvas/canvas_state.h"

#include <QTimer>

class QFrame;
class QLabel;
class QPainter;
class QProgressBar;

namespace graphloupe {

class Minimap;
struct PictureStyle;

/// What floats over the picture: the minimap, the buttons, the progress bar, the legend, and where one is.
class CanvasChrome {
public:
    explicit CanvasChrome(CanvasState& state);

    /// Shows, hides and places it all to suit the state.
    void update();
    /// In widget coordinates.
    void paint(QPainter& painter, const PictureStyle& style) const;

    Job exportJob;

private:
    void makeButtons();
    void makeProgress();
    void showProgress();
    QString whereabouts() const;
    void paintLegend(QPainter& painter, const PictureStyle& style) const;

    CanvasState& state_;
    Minimap* minimap_;
    QFrame* buttons_ = nullptr;
    QFrame* progress_ = nullptr;
    QLabel* progressText_ = nullptr;
    QProgressBar* progressBar_ = nullptr;
    QTimer progressTimer_;
};

} // namespace graphloupe
