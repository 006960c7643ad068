#pragma once

#include "app/cli/commands.h"

namespace graphloupe {

/// Shows the window with the files that the arguments name, until it is closed or has saved its `--screenshot`.
ExitStatus runWindow(int argc, char** argv);

} // namespace graphloupe
