#pragma once

#include "app/window/document_view.h"

namespace graphloupe {

/// Asks where and how, and exports in the background. Ranks and weights that the model lacks come from its Inputs
/// panel, and so do the inputs for verifying.
void askToExport(DocumentView& view);

} // namespace graphloupe
