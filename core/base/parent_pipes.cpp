#include "core/base/parent_pipes.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

namespace graphloupe {
namespace {

/// `move(done)` reads or writes from that offset on.
template <typename Move>
bool moveAll(std::size_t size, Move move) {
    for (std::size_t done = 0; done < size;) {
        const ssize_t count = move(done);
        if (count == 0 || (count < 0 && errno != EINTR)) {
            return false;
        }
        done += std::max<ssize_t>(count, 0);
    }
    return true;
}

} // namespace

ParentPipes::ParentPipes() : output_(::dup(STDOUT_FILENO)) {
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
#ifdef F_SETPIPE_SZ
    ::fcntl(STDIN_FILENO, F_SETPIPE_SZ, 1 << 20);
    ::fcntl(output_, F_SETPIPE_SZ, 1 << 20);
#endif
}

bool ParentPipes::read(void* target, std::size_t size) const {
    return moveAll(
        size, [&](std::size_t done) { return ::read(STDIN_FILENO, static_cast<char*>(target) + done, size - done); });
}

bool ParentPipes::write(std::string_view bytes) const {
    return moveAll(bytes.size(),
                   [&](std::size_t done) { return ::write(output_, bytes.data() + done, bytes.size() - done); });
}

std::string causeOfDeath(int signal) {
    switch (signal) {
    case SIGFPE: return "an arithmetic fault (SIGFPE), as from an integer division by zero";
    case SIGSEGV: return "a segmentation fault (SIGSEGV)";
    case SIGBUS: return "a bus error (SIGBUS), as when a file of weights shrinks while in use";
    case SIGABRT: return "an abort (SIGABRT)";
    case SIGILL: return "an illegal instruction (SIGILL)";
    case SIGKILL: return "SIGKILL, as when the system runs out of memory";
    default: return fmt::format("signal {}", signal);
    }
}

} // namespace graphloupe
