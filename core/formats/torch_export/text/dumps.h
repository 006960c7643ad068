#pragma once

#include "core/formats/paste/text_format.h"

#include <map>

namespace graphloupe::fx {

inline constexpr std::string_view textFormatName = "fx-text";

/// Where the `forward` of one printed module lies.
struct PrintedModule {
    /// Of its class. Empty where no class is printed.
    std::string name;
    std::size_t begin = 0;
    std::size_t end = 0;
    /// By name, the positions of the modules that it holds.
    std::map<std::string, std::size_t> children;
};

/// A module with those nested in it, each after its parent.
struct PrintedProgram {
    std::vector<PrintedModule> modules;
    /// Where its signature and ranges lie, after the modules.
    std::size_t trailerBegin = 0;
    std::size_t end = 0;
};

/// The one whose first module has its class, or else its `def`, on the line at `begin`.
PrintedProgram findPrintedProgram(std::string_view text, std::size_t begin);
std::vector<Dump> findDumps(std::string_view text);
std::size_t findFirstLine(std::string_view line);

} // namespace graphloupe::fx
