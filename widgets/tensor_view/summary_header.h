#pragma once

#include "widgets/tensor_view/tensor_view.h"

#include <QFrame>

#include <array>

class QHBoxLayout;
class QLabel;

namespace graphloupe {

/// One line of plain text that is cut to fit, and then shows in full as its tooltip.
class ElidedLabel : public QFrame {
    Q_OBJECT

public:
    explicit ElidedLabel(Qt::TextElideMode mode = Qt::ElideRight);

    void setText(const QString& text);
    QString text() const { return accessibleName(); }
    void setMuted() { setForegroundRole(QPalette::PlaceholderText); }
    QSize sizeHint() const override;
    QSize minimumSizeHint() const override { return {0, sizeHint().height()}; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Qt::TextElideMode mode_;
};

/// A value's name, marks, type and statistics.
class SummaryHeader : public QWidget {
    Q_OBJECT

public:
    /// `besideType` shares the line of the type.
    explicit SummaryHeader(QWidget* besideType);

    void setName(const QString& name, const QList<TensorView::Badge>& badges);
    void setType(const QString& text);
    /// Hides them where there are no numbers.
    void setStatistics(const Statistics& statistics);
    void addTool(QWidget* tool);

Q_SIGNALS:
    /// The user wants to see the first NaN or infinity, which is at this flat position.
    void elementPicked(std::int64_t position);

private:
    ElidedLabel* name_;
    ElidedLabel* type_;
    QLabel* badges_;
    QHBoxLayout* tools_;
    QWidget* figures_;
    std::array<QLabel*, 6> values_{};
};

} // namespace graphloupe
