#pragma once

#include "widgets/canvas/camera.h"
#include "widgets/canvas/canvas_marks.h"
#include "widgets/canvas/canvas_selection.h"

#include <QPixmap>

namespace graphloupe {

/// The whole picture in small, stretched across where it would be a thin line. A click or a drag moves the view.
class Minimap : public QWidget {
public:
    Minimap(Canvas& canvas, const SceneLayout& layout, Camera& camera, const CanvasSelection& selection,
            const CanvasMarks& marks);

    QSize sizeHint() const override;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    QTransform sceneToWidget() const;
    void redraw();

    const SceneLayout& layout_;
    Camera& camera_;
    const CanvasSelection& selection_;
    const CanvasMarks& marks_;
    QPixmap picture_;
    /// What `picture_` shows.
    std::weak_ptr<const Scene> drawnScene_;
    std::tuple<qint64, QSize, qreal, QString, double> drawnLook_;
};

} // namespace graphloupe
