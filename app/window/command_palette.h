#pragma once

class QWidget;

namespace graphloupe {

/// Offers every enabled command in the window's menus by name.
void showCommandPalette(QWidget* window);

} // namespace graphloupe
