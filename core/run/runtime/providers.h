#pragma once

#include "core/run/kernel.h"

namespace graphloupe {

/// The ProviderFactory for all families.
std::unique_ptr<Provider> makeProvider(Family family, Host& host);

} // namespace graphloupe
