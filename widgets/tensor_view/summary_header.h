#pragma once

#include "widgets/tensor_view/tensor_view.h"

class QHBoxLayout;
class QLabel;

namespace graphloupe {

class ElidedLabel;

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
    /// It comes after the other statistics.
    void setDeviation(double deviation);
    void addTool(QWidget* tool);

Q_SIGNALS:
    /// The user wants to see the first NaN or infinity, which is at this flat position.
    void elementPicked(std::int64_t position);

private:
    QLabel* addFigure(const char* title);

    ElidedLabel* name_;
    ElidedLabel* type_;
    QLabel* badges_;
    QHBoxLayout* tools_;
    QWidget* figures_;
    QLabel* min_;
    QLabel* max_;
    QLabel* mean_;
    QLabel* deviation_;
    QLabel* nans_;
    QLabel* infs_;
    QLabel* zeros_;
};

} // namespace graphloupe
