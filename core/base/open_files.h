#pragma once

namespace graphloupe {

/// Lets this process, and those it starts from now on, hold as many files open as the system allows.
void allowManyOpenFiles();

} // namespace graphloupe
