#pragma once

namespace graphloupe {

/// Runs the subcommand that the arguments name, or else the window, and gives the exit status.
int runProgram(int argc, char** argv, const char* version);

} // namespace graphloupe
