#pragma once

#include "core/base/progress.h"

#include <filesystem>
#include <string>
#include <vector>

namespace graphloupe {

/// The user's own command, which judges a model file. No shell runs it.
class CheckCommand {
public:
    struct Verdict {
        /// `ends with status 3` or `dies of SIGSEGV`. Empty for status 0.
        std::string ending;
        /// The last that it printed, on either stream.
        std::string lastLine;
        bool hasPrintedMessage = false;
    };

    /// Splits it into words at spaces, with quotes and backslashes as in a shell. Some word must hold `{}`.
    explicit CheckCommand(std::string_view line);

    /// With `model` in place of `{}`. A cancel kills it, with the processes that it started.
    Verdict run(const std::filesystem::path& model, std::string_view message, Progress& progress) const;

private:
    std::vector<std::string> words_;
};

} // namespace graphloupe
