#include "app/worker/services.h"

#include "core/ir/error.h"

namespace graphloupe {

std::string runService(std::string_view service, std::string_view /*request*/) {
    fail("the worker has no service '{}'", service);
}

} // namespace graphloupe
