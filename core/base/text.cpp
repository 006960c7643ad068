#include "core/base/text.h"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <charconv>

namespace graphloupe {
namespace {

/// The length of the printable character that `bytes` begins with, or 0.
std::size_t printableLength(std::string_view bytes) {
    const auto lead = static_cast<unsigned char>(bytes[0]);
    const auto length = static_cast<std::size_t>(std::countl_one(lead));
    if (length == 0) {
        return lead >= 0x20 && lead != 0x7F ? 1 : 0;
    }
    if (length == 1 || length > 4 || length > bytes.size()) {
        return 0;
    }
    char32_t code = lead & (0x7FU >> length);
    for (const char next : bytes.substr(1, length - 1)) {
        if ((next & 0xC0) != 0x80) {
            return 0;
        }
        code = code << 6 | (next & 0x3F);
    }
    constexpr std::array<char32_t, 3> lowest{0xA0, 0x800, 0x10000};
    const bool isCharacter = code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF) && code != 0xFFFE && code != 0xFFFF;
    return code >= lowest[length - 2] && isCharacter ? length : 0;
}

template <typename Number>
std::optional<Number> parseNumber(std::string_view text) {
    if (text.starts_with('+')) {
        text.remove_prefix(1);
    }
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

} // namespace

std::string printable(std::string_view bytes) {
    std::string text;
    text.reserve(bytes.size());
    while (!bytes.empty()) {
        const std::size_t length = printableLength(bytes);
        if (length > 0) {
            text += bytes.substr(0, length);
        } else {
            text += bytes[0] == '\n' ? "\\n" : fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes[0]));
        }
        bytes.remove_prefix(length > 0 ? length : 1);
    }
    return text;
}

std::optional<double> parseDouble(std::string_view text) {
    return parseNumber<double>(text);
}

std::optional<std::int64_t> parseInt(std::string_view text) {
    return parseNumber<std::int64_t>(text);
}

std::string byteCountText(std::uint64_t bytes) {
    constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    const int unit = bytes == 0 ? 0 : (static_cast<int>(std::bit_width(bytes)) - 1) / 10;
    const double scaled = static_cast<double>(bytes) / static_cast<double>(1ULL << (10 * unit));
    return fmt::format("{:.{}f} {}", scaled, unit == 0 ? 0 : 1, units[unit]);
}

bool isAmong(std::string_view word, std::string_view words) {
    for (std::size_t at = words.find(word); !word.empty() && at != std::string_view::npos;
         at = words.find(word, at + 1)) {
        const std::size_t end = at + word.size();
        if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' ')) {
            return true;
        }
    }
    return false;
}

} // namespace graphloupe
