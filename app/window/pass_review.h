#pragma once

#include "app/window/document_view.h"

namespace graphloupe {

/// From now on a pass is verified on the view's inputs, and shows what it did before it is kept.
void reviewPassesIn(DocumentView& view);

} // namespace graphloupe
