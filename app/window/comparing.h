#pragma once

#include "app/window/document_view.h"

/// Opens comparisons of the model on show. Both sides run on what its Inputs panel holds.
namespace graphloupe {

class CompareWindow;
struct BackEnd;

/// The model on show is A, and `other` is B.
CompareWindow* compareWith(DocumentView& view, const Origin& other);
void compareWithFile(DocumentView& view);
void compareWithFolder(DocumentView& view);
/// Asks for another dump of the same log.
void compareWithDump(DocumentView& view);
/// What its file holds is A, and the model with its edits is B.
CompareWindow* compareWithSaved(DocumentView& view);

/// The model on show is both: A is stepped, and B is run by that back end.
CompareWindow* compareWithBackEnd(DocumentView& view, const BackEnd& backEnd);

} // namespace graphloupe
