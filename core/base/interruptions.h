#pragma once

#include <atomic>
#include <filesystem>
#include <string>

namespace graphloupe {

/// Has Ctrl-C and other requests to end remove the files of all TemporaryNames first, and turns a write past the
/// file-size limit into an error. For a program's `main`: a library leaves signals alone.
void handleInterruptions();

/// The path of a file that is removed when this object ends, or when the program is interrupted.
class TemporaryName {
public:
    /// A hidden name beside `neighbour`. Making the file is the caller's job.
    explicit TemporaryName(const std::filesystem::path& neighbour);
    TemporaryName(const TemporaryName&) = delete;
    TemporaryName& operator=(const TemporaryName&) = delete;
    ~TemporaryName();

    const char* path() const { return path_.c_str(); }

private:
    friend void handleInterruptions();

    std::string path_;
    std::atomic<TemporaryName*> next_;
};

} // namespace graphloupe
