#include "core/ir/format.h"

#include "core/base/error.h"
#include "core/ir/dialect.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace graphloupe {

const FormatInfo& formatInfo(Format format) {
    return allFormats()[static_cast<std::size_t>(format)];
}

std::optional<Format> parseFormat(std::string_view name) {
    const auto found = std::ranges::find(allFormats(), name, &FormatInfo::name);
    return found == allFormats().end() ? std::nullopt : std::optional(found->format);
}

Format formatNamed(std::string_view name) {
    const std::optional<Format> format = parseFormat(name);
    if (!format) {
        fail("there is no format '{}'", name);
    }
    return *format;
}

std::string dialectNames() {
    std::vector<std::string_view> names;
    for (const FormatInfo& format : allFormats()) {
        if (std::ranges::count(names, format.dialect->conventions.name) == 0) {
            names.push_back(format.dialect->conventions.name);
        }
    }
    return fmt::format("{} or {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

} // namespace graphloupe
