#pragma once

#include <atomic>
#include <exception>

namespace graphloupe {

/// Unwinds long work that was cancelled. Not an Error, since there is nothing to tell the user.
class Cancelled : public std::exception {
public:
    const char* what() const noexcept override { return "cancelled"; }
};

/// Shared between long work and the thread that watches it.
class Progress {
public:
    /// For callers that neither watch nor cancel.
    static Progress& unwatched() {
        static Progress progress;
        return progress;
    }

    void cancel() { cancelled_ = true; }
    bool cancelled() const { return cancelled_; }
    /// From 0 to 1; negative until the work has reported.
    double fraction() const { return fraction_; }

    void throwIfCancelled() const {
        if (cancelled_) {
            throw Cancelled();
        }
    }
    void report(double done, double total) {
        fraction_ = total > 0 ? done / total : 1;
        throwIfCancelled();
    }

private:
    std::atomic<bool> cancelled_ = false;
    std::atomic<double> fraction_ = -1;
};

} // namespace graphloupe
