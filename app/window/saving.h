#pragma once

class QWidget;

/// Each of these may ask the user first, and tells whether a save has then been started.
namespace graphloupe {

class Document;

bool save(Document& document, QWidget* parent);
bool saveAs(Document& document, QWidget* parent);

} // namespace graphloupe
