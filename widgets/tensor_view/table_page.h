#pragma once

#include "widgets/tensor_view/tensor_page.h"

#include <optional>

class QScrollBar;

namespace graphloupe {

/// The elements as numbers. It holds only those in sight, and unlike QTableView keeps nothing per row and counts no
/// pixels, so no number of rows is too many.
class TablePage : public TensorPage {
    Q_OBJECT

public:
    TablePage();

    /// Selects the element at a flat position of the tensor, which must be in the slice.
    void reveal(std::int64_t position);
    /// As tab-separated text: the selection, or everything where that is a single cell or none and `allByDefault`.
    void copy(bool allByDefault);
    /// Empty until the element is in sight and has arrived.
    QString textAt(std::int64_t row, std::int64_t column) const;
    bool isBusy() const override { return channel_.isBusy() || copying_.isBusy(); }

protected:
    void refresh(bool sameLayout) override;
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Cell {
        std::int64_t row = 0;
        std::int64_t column = 0;

        bool operator==(const Cell&) const = default;
    };

    void measure();
    void fetch();
    void moveCursor(Cell cell, bool extend);
    void announce(Cell cell);
    void paintCell(QPainter& painter, Cell cell) const;
    void paintHeaders(QPainter& painter) const;
    Cell firstInSight() const;
    /// Counting one that is cut off.
    Cell countInSight() const;
    Cell cellAt(QPoint point) const;
    QRect rectOf(Cell cell) const;
    QRect body() const;
    QString rowLabel(std::int64_t row) const;
    /// In `cells_`.
    std::optional<std::int64_t> indexOf(Cell cell) const;

    QScrollBar* vertical_;
    QScrollBar* horizontal_;
    QueryChannel copying_ = makeChannel();
    /// The subject's slice without its axes of size 1, and with at least two.
    TensorSlice table_;
    Tensor cells_;
    Cell cellsOrigin_;
    std::optional<Cell> cursor_;
    Cell anchor_;
    QSize cellSize_{1, 1};
    int headerWidth_ = 0;
};

} // namespace graphloupe
