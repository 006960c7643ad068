#pragma once

namespace graphloupe {

class DocumentView;
class Workspace;

/// Asks what counts as failing, shrinks the model on show with what its Inputs panel holds, and opens the result.
void askToShrink(DocumentView& view, Workspace& workspace);

} // namespace graphloupe
