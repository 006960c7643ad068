#pragma once

#include "widgets/debugger/debug_session.h"

#include <QAbstractSlider>
#include <QTimer>

namespace graphloupe {

/// The steps of the run side by side, each as tall as it took long. Dragging moves the run.
class Timeline : public QAbstractSlider {
    Q_OBJECT

public:
    explicit Timeline(DebugSession& session);

    QSize sizeHint() const override { return {200, 20}; }

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    void followRun();
    void seek();
    void fetchSteps();
    int valueAt(double x) const;
    double xOf(double value) const;

    DebugSession& session_;
    /// The slider's values count from this position.
    std::uint64_t first_ = 0;
    std::vector<TimelineStep> steps_;
    QTimer settled_;
    /// The user has moved on while the run was still on its way.
    bool seekAgain_ = false;
};

} // namespace graphloupe
