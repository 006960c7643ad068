#include "core/run/warm_up.h"

namespace graphloupe {
namespace {

thread_local double warmUpSeconds = 0;

} // namespace

WarmUp::~WarmUp() {
    // Not added to the present sum, since one within this one must not count twice.
    warmUpSeconds = secondsBefore_ + std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

double WarmUp::seconds() {
    return warmUpSeconds;
}

} // namespace graphloupe
