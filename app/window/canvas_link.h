#pragma once

namespace graphloupe {

class Canvas;
class Document;

/// Makes the canvas show the document, and the document follow what is done on the canvas, while both exist.
void linkCanvas(Document& document, Canvas& canvas);

} // namespace graphloupe
