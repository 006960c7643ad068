#pragma once

#include "core/run/kernel.h"

/// The part of the list that links a runtime, and so belongs to the worker alone.
namespace graphloupe {

/// Once, as the worker starts.
void registerRuntimes();

std::unique_ptr<Provider> makeProvider(const Dialect& dialect, Host& host);
/// The answer to askWorker.
std::string serveRequest(std::string_view service, std::string_view request,
                         const std::function<void(double)>& reportFraction);

} // namespace graphloupe
