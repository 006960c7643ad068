#pragma once

namespace graphloupe {

/// Whether there is a place to show a window. Qt aborts where it finds none.
bool hasDisplay();

} // namespace graphloupe
