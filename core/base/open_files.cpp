#include "core/base/open_files.h"

#include <sys/resource.h>

namespace graphloupe {

void allowManyOpenFiles() {
    if (rlimit limit{}; ::getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        ::setrlimit(RLIMIT_NOFILE, &limit);
    }
}

} // namespace graphloupe
