#include "core/base/display.h"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace graphloupe {

bool hasDisplay() {
#ifdef __linux__
    return std::ranges::any_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}, [](const char* name) {
        const char* value = std::getenv(name);
        return value && *value;
    });
#else
    return true;
#endif
}

} // namespace graphloupe
