#pragma once

#include "core/run/kernel.h"

/// libtorch takes long to load, so all that needs it is a library of its own, which the first call here loads.
namespace graphloupe {

std::unique_ptr<Provider> makeTorchProvider(Host& host);
std::string askTorchModule(std::string_view service, std::string_view request);

} // namespace graphloupe
