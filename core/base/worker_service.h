#pragma once

#include "core/base/progress.h"

#include <string>
#include <string_view>

namespace graphloupe {

/// Has a new worker answer one request, with its service of that name. Blocks, on any thread. What the service throws,
/// and the worker's death, become an Error.
std::string askWorker(std::string_view service, std::string_view request, Progress& progress = Progress::unwatched());

/// The worker's half: the service's name and the request, from the body of a Message::Service.
std::pair<std::string_view, std::string_view> splitServiceMessage(std::string_view body);

} // namespace graphloupe
