#pragma once

#include <chrono>

namespace graphloupe {

/// While one exists, the time of the step at hand counts as warm-up, which a profile leaves out. It is for work that a
/// runtime does once, such as making a session, or never, such as keeping the old contents of a tensor.
class WarmUp {
public:
    WarmUp() = default;
    WarmUp(const WarmUp&) = delete;
    WarmUp& operator=(const WarmUp&) = delete;
    ~WarmUp();

    /// Of this thread so far.
    static double seconds();

private:
    double secondsBefore_ = seconds();
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

} // namespace graphloupe
