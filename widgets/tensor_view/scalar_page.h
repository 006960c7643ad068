#pragma once

#include "widgets/tensor_view/tensor_page.h"

class QLabel;

namespace graphloupe {

/// The one element of a scalar, in large type.
class ScalarPage : public TensorPage {
public:
    ScalarPage();

protected:
    void refresh(bool sameLayout) override;

private:
    QLabel* value_;
};

} // namespace graphloupe
