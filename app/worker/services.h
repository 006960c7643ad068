#pragma once

#include <string>
#include <string_view>

namespace graphloupe {

/// Answers askWorker: work that must not happen in the window's process, and needs no session.
std::string runService(std::string_view service, std::string_view request);

} // namespace graphloupe
