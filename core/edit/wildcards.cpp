#include "core/edit/wildcards.h"

namespace graphloupe {

std::optional<std::vector<std::string_view>> matchWildcards(std::string_view pattern, std::string_view text) {
    std::vector<std::string_view> parts;
    const std::size_t firstStar = pattern.find('*');
    if (firstStar == std::string_view::npos) {
        return pattern == text ? std::optional(parts) : std::nullopt;
    }
    if (!text.starts_with(pattern.substr(0, firstStar))) {
        return std::nullopt;
    }
    text.remove_prefix(firstStar);
    pattern.remove_prefix(firstStar + 1);

    for (std::size_t star = pattern.find('*'); star != std::string_view::npos; star = pattern.find('*')) {
        const std::size_t found = text.find(pattern.substr(0, star));
        if (found == std::string_view::npos) {
            return std::nullopt;
        }
        parts.push_back(text.substr(0, found));
        text.remove_prefix(found + star);
        pattern.remove_prefix(star + 1);
    }
    if (!text.ends_with(pattern)) {
        return std::nullopt;
    }
    parts.push_back(text.substr(0, text.size() - pattern.size()));
    return parts;
}

std::string fillWildcards(std::string_view pattern, const std::vector<std::string_view>& parts) {
    std::string text;
    std::size_t next = 0;
    for (const char character : pattern) {
        if (character == '*') {
            text += parts.at(next++);
        } else {
            text += character;
        }
    }
    return text;
}

} // namespace graphloupe
