#pragma once

namespace graphloupe {

class Document;

/// Puts the selected nodes on the clipboard. Other programs get their names.
void copyNodes(const Document& document);
/// Into the graph being shown, from this or any other document. False where the clipboard holds no nodes.
bool pasteNodes(Document& document);

} // namespace graphloupe
