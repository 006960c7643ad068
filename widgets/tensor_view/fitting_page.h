#pragma once

#include "widgets/tensor_view/tensor_page.h"
#include "widgets/tensor_view/tensor_view.h"

namespace graphloupe {

/// The view that suits the tensor best, guessed from its shape, its numbers and its name.
TensorView::Page fittingPage(const TensorSubject& subject, const QString& name);

} // namespace graphloupe
