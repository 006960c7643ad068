#pragma once

#include "widgets/canvas/canvas_state.h"

#include <QPixmap>

namespace graphloupe {

/// The whole picture in small, stretched across where it would be a thin line. A click or a drag moves the view.
class Minimap : public QWidget {
public:
    explicit Minimap(CanvasState& state);

    QSize sizeHint() const override;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    QTransform sceneToWidget() const;
    void redraw();

    CanvasState& state_;
    QPixmap picture_;
    /// What `picture_` shows.
    std::weak_ptr<const Scene> drawnScene_;
    std::tuple<qint64, QSize, qreal, QString, double> drawnLook_;
};

} // namespace graphloupe
