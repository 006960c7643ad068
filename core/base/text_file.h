#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace graphloupe {

/// UTF-8, from UTF-8 or from whatever a byte-order mark names. The mark is dropped.
std::string decodeText(std::string_view bytes);
std::string readTextFile(const std::filesystem::path& path);

/// Throws an Error past the limit for text.
void requireTextSize(std::uint64_t bytes);

} // namespace graphloupe
