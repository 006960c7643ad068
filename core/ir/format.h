#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace graphloupe {

class Dialect;

/// One of the registered file formats. The default is the first, which is also the one that models are exported to.
enum class Format : std::uint8_t {};

/// What a format says of itself. core/formats/file_format.h adds how it is read and written.
struct FormatInfo {
    /// As in `--format` and in JSON.
    std::string_view name;
    std::string_view title;
    /// The usual one, for saving. Reading goes by content.
    std::string_view extension;
    std::vector<std::string_view> otherExtensions;
    /// False for dumps, which leave weights out as a matter of course.
    bool holdsWeights = false;
    /// It can write a constant only as a node.
    bool needsConstantNodes = false;
    /// Its graphs are the methods of a module, so a node without a scope is the root module's own.
    bool holdsModule = false;

    // Set on registering.
    Format format{};
    const Dialect* dialect = nullptr;
};

/// Defined by core/catalog, as are the lists of passes and back ends.
std::span<const FormatInfo> allFormats();
const FormatInfo& formatInfo(Format format);
std::optional<Format> parseFormat(std::string_view name);
/// The same, where an unknown name is an Error.
Format formatNamed(std::string_view name);

inline const FormatInfo& exportFormat() {
    return formatInfo(Format{});
}

/// Those of all formats, as `A, B or C`.
std::string dialectNames();

} // namespace graphloupe
