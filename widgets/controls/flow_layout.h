#pragma once

#include <QLayout>

#include <memory>
#include <vector>

namespace graphloupe {

/// Widgets side by side at their natural size, in as many lines as they need.
class FlowLayout : public QLayout {
public:
    FlowLayout(QWidget* owner, QSize gaps);

    void addItem(QLayoutItem* item) override { items_.emplace_back(item); }
    int count() const override { return static_cast<int>(items_.size()); }
    QLayoutItem* itemAt(int index) const override { return index < count() ? items_[index].get() : nullptr; }
    QLayoutItem* takeAt(int index) override;

    Qt::Orientations expandingDirections() const override { return {}; }
    QSize sizeHint() const override { return minimumSize(); }
    QSize minimumSize() const override;
    bool hasHeightForWidth() const override { return true; }
    int heightForWidth(int width) const override;
    void setGeometry(const QRect& rect) override;

private:
    /// By item, within the margins of a layout of that width.
    std::vector<QRect> places(int width) const;

    std::vector<std::unique_ptr<QLayoutItem>> items_;
    QSize gaps_;
};

} // namespace graphloupe
