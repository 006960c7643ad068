#pragma once

#include "app/cli/arguments.h"

/// The subcommands. An Error that escapes one is printed, and ends the program with ExitStatus::Unusable.
namespace graphloupe {

enum class ExitStatus {
    Fine = 0,
    ModelAtFault = 1, ///< A run that failed, a failed check, a difference.
    Unusable = 2,     ///< The arguments or the file.
};

ExitStatus infoCommand(Arguments& arguments);
ExitStatus checkCommand(Arguments& arguments);
ExitStatus renderCommand(Arguments& arguments);
ExitStatus runCommand(Arguments& arguments);
ExitStatus editCommand(Arguments& arguments);
ExitStatus convertCommand(Arguments& arguments);
ExitStatus compareCommand(Arguments& arguments);
ExitStatus reduceCommand(Arguments& arguments);

} // namespace graphloupe
