#pragma once

#include "widgets/tensor_view/tensor_page.h"

class QComboBox;
class QSpinBox;
class QTreeWidget;

namespace graphloupe {

/// The largest, the smallest or the bad elements, with their places.
class TopPage : public TensorPage {
    Q_OBJECT

public:
    TopPage();

protected:
    void refresh(bool sameLayout) override;

private:
    QComboBox* order_;
    QSpinBox* count_;
    QTreeWidget* list_;
};

} // namespace graphloupe
