#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace graphloupe {

/// A failure whose message is fit to show: it names the cause and the place.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

template <typename... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
    throw Error(fmt::format(message, std::forward<Arguments>(arguments)...));
}

} // namespace graphloupe
