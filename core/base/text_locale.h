#pragma once

namespace graphloupe {

/// Qt needs a UTF-8 locale, and prints four lines at every start where it has to switch to one: in most containers.
/// To be called before there is a second thread.
void switchToUtf8Locale();

} // namespace graphloupe
