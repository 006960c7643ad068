#include "core/base/interruptions.h"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <mutex>
#include <random>

namespace graphloupe {
namespace {

// A signal handler can take no lock, so it walks a list that is whole after every single store.
std::atomic<TemporaryName*> newestName;
std::mutex changingNames;

} // namespace

void handleInterruptions() {
    const auto removeFilesAndEnd = [](int signal) {
        for (const TemporaryName* name = newestName; name; name = name->next_) {
            ::unlink(name->path());
        }
        std::signal(signal, SIG_DFL);
        std::raise(signal);
    };
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        // What nohup or a shell has switched off stays off.
        if (std::signal(signal, removeFilesAndEnd) == SIG_IGN) {
            std::signal(signal, SIG_IGN);
        }
    }
    std::signal(SIGXFSZ, SIG_IGN);
}

TemporaryName::TemporaryName(const std::filesystem::path& neighbour) {
    std::random_device random;
    path_ = (neighbour.parent_path() / fmt::format(".graphloupe-{:08x}{:08x}", random(), random())).string();
    const std::scoped_lock lock(changingNames);
    next_ = newestName.load();
    newestName = this;
}

TemporaryName::~TemporaryName() {
    ::unlink(path());
    const std::scoped_lock lock(changingNames);
    std::atomic<TemporaryName*>* link = &newestName;
    while (*link != this) {
        link = &link->load()->next_;
    }
    *link = next_.load();
}

} // namespace graphloupe
