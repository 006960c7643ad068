#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace graphloupe {

/// A child process's standard input and output, taken for its own use: what libraries print goes to standard error.
class ParentPipes {
public:
    ParentPipes();

    /// Both give false once the parent is gone.
    bool read(void* target, std::size_t size) const;
    bool write(std::string_view bytes) const;

private:
    int output_;
};

/// Why a process that got this signal died: `a segmentation fault`.
std::string causeOfDeath(int signal);

} // namespace graphloupe
