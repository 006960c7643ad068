#pragma once

#include <exception>
#include <string>

namespace graphloupe::libtorch {

/// Takes the forbidden operators out of libtorch's registry. Must come before anything is loaded or run.
void secureRegistry();

/// On this thread.
void silenceWarnings();

/// What libtorch's exception says, without its C++ stack trace.
std::string messageOf(const std::exception& exception);

[[noreturn]] void failAsForbidden(std::string_view op);

} // namespace graphloupe::libtorch
