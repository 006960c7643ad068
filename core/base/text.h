#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace graphloupe {

/// Strings in a model are bytes. This gives valid UTF-8 on one line, with `\xNN` for what would not be.
std::string printable(std::string_view bytes);

/// The whole text as a number, whatever the locale. `inf` and `nan` are doubles.
std::optional<double> parseDouble(std::string_view text);
std::optional<std::int64_t> parseInt(std::string_view text);

/// `812 B`, `1.5 MiB`.
std::string byteCountText(std::uint64_t bytes);

/// Whether `word` is one of the space-separated `words`.
bool isAmong(std::string_view word, std::string_view words);

} // namespace graphloupe
