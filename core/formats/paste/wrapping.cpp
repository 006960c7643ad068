#include "core/formats/paste/wrapping.h"

#include "core/formats/paste/scanner.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace graphloupe {
namespace {

constexpr std::size_t narrowestWindow = 40;
constexpr std::size_t widestWindow = 500;
/// Of the spaces within a statement, which a terminal drops at the end of a line.
constexpr std::size_t longestSpacing = 8;

std::size_t characterCount(std::string_view text) {
    return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

std::size_t indentationOf(std::string_view line) {
    return Scanner(line).takeWhile(isWhitespace).size();
}

std::size_t firstWordLength(std::string_view line) {
    return std::min(line.find(' '), line.size());
}

/// A `#` that touches its text belongs at the end of a statement, and would pass for a comment on a line of its own.
bool beginsWithTrailer(std::string_view line) {
    const Scanner in(line, indentationOf(line));
    return in.peek() == '#' && in.peek(1) != ' ' && in.peek(1) != '\0';
}

std::vector<std::string_view> linesOf(std::string_view text, std::size_t margin) {
    std::vector<std::string_view> lines;
    for (Scanner in(text); !in.atEnd(); in.advance()) {
        const std::string_view line = in.takeLine();
        lines.push_back(line.substr(margin == 0 ? 0 : std::min(margin, indentationOf(line))));
    }
    return lines;
}

/// Tells the lines of a text from the rests of wrapped ones, by how those begin that cannot be a rest.
class WrappedLines {
public:
    WrappedLines(std::span<const std::string_view> lines, std::size_t width, WrapStyle style)
        : lines_(lines), width_(width), style_(style) {
        for (std::size_t index = 0; index < lines.size(); ++index) {
            if (!lines[index].empty() && !followsFullLine(index)) {
                ++startCount_;
                if (!isIndented(index)) {
                    ++kindsOfStart_[kindOfStart(lines[index])];
                    beginnings_.insert(beginningOf(lines[index]));
                }
            }
        }
    }

    bool isRest(std::size_t index) const {
        if (!followsFullLine(index) || style_ == WrapStyle::EveryFullLine) {
            return followsFullLine(index);
        }
        const auto kind = kindsOfStart_.find(kindOfStart(lines_[index]));
        const bool isUsual = kind != kindsOfStart_.end() &&
                             (kind->second * 10 >= startCount_ || beginnings_.contains(beginningOf(lines_[index])));
        return !isIndented(index) && !isUsual;
    }

    /// Whether a space was lost before this rest.
    bool lacksSpace(std::size_t index) const {
        const std::string_view before = lines_[index - 1];
        const bool isBrokenWord = characterCount(before) == width_ &&
                                  (style_ != WrapStyle::Words || trimmed(before).find(' ') == std::string_view::npos);
        return !isBrokenWord && !before.ends_with(' ');
    }

private:
    /// Some formats have two spaces within a statement, after a `;`.
    bool isIndented(std::size_t index) const {
        const std::string_view line = lines_[index];
        const bool followsSemicolon = indentationOf(line) == 2 && index > 0 && lines_[index - 1].ends_with(';');
        return (line.starts_with("  ") || line.starts_with('\t')) && !followsSemicolon && !beginsWithTrailer(line);
    }

    static std::string beginningOf(std::string_view line) { return formOfPrefix(line.substr(indentationOf(line), 4)); }

    /// The indentation, the kind of the first character, and what follows the first name.
    static std::uint32_t kindOfStart(std::string_view line) {
        static constexpr CharSet isNamePart = CharSet::word(".-/\"");
        const auto kindOf = [](char c) { return static_cast<unsigned char>(isDigit(c) ? '0' : isLetter(c) ? 'a' : c); };
        Scanner in(line, indentationOf(line));
        const std::uint32_t start = in.position() << 8 | kindOf(in.peek());
        in.advance();
        in.takeWhile(isNamePart);
        const std::uint32_t hasSpace = in.peek() == ' ' ? 1 : 0;
        in.skipSpaces();
        return (start << 1 | hasSpace) << 8 | kindOf(in.peek());
    }

    bool followsFullLine(std::size_t index) const {
        if (index == 0 || lines_[index].empty()) {
            return false;
        }
        const std::string_view before = lines_[index - 1];
        const std::string_view line = lines_[index];
        std::size_t needed = style_ == WrapStyle::Words           ? 1 + firstWordLength(line)
                             : style_ == WrapStyle::TrimmedColumn ? 1
                                                                  : 0;
        if (style_ != WrapStyle::EveryFullLine && beginsWithTrailer(line)) {
            needed = longestSpacing + firstWordLength(trimmed(line));
        }
        if (before.empty() || before.size() + needed < width_ || before.size() > 4 * width_) {
            return false;
        }
        const bool isPadded = arePadded_ && before.ends_with("  ");
        const std::size_t length = characterCount(before);
        return !isPadded && length <= width_ && length + needed >= width_;
    }

    std::span<const std::string_view> lines_;
    std::size_t width_;
    WrapStyle style_;
    /// Some terminals fill every line with spaces.
    bool arePadded_ = std::ranges::count_if(lines_, [](auto line) { return line.ends_with("  "); }) * 3 >
                      std::ssize(lines_);
    std::size_t startCount_ = 0;
    std::unordered_map<std::uint32_t, std::size_t> kindsOfStart_;
    std::unordered_set<std::string> beginnings_;
};

bool isWindowWidth(std::size_t width) {
    return width >= narrowestWindow && width <= widestWindow;
}

std::vector<std::string_view> linesOfDumps(std::span<const Stream> streams) {
    std::vector<std::string_view> lines;
    for (const Stream& stream : streams) {
        std::size_t end = 0;
        for (const FoundDump& found : stream.dumps) {
            if (found.dump.end <= end) {
                continue;
            }
            const std::size_t begin = std::max(end, lineBegin(stream.text, found.dump.begin));
            end = lineEnd(stream.text, found.dump.end);
            for (Scanner in(stream.text, begin, end); !in.atEnd(); in.advance()) {
                lines.push_back(in.takeLine());
            }
            lines.emplace_back();
        }
    }
    return lines;
}

} // namespace

WrapSigns findWrapSigns(std::span<const Stream> streams) {
    std::vector<std::string_view> lines = linesOfDumps(streams);
    WrapSigns signs{.margin = widestWindow};
    for (const std::string_view line : lines) {
        if (const std::size_t indentation = indentationOf(line); indentation < line.size()) {
            signs.width = line.size() > signs.width ? std::max(signs.width, characterCount(line)) : signs.width;
            signs.margin = std::min(signs.margin, indentation);
        }
    }
    if (signs.width == 0 || !isWindowWidth(signs.width - signs.margin)) {
        return {};
    }
    for (std::string_view& line : lines) {
        line.remove_prefix(std::min(signs.margin, line.size()));
    }
    const std::size_t width = signs.width - signs.margin;
    // Most texts are ruled out here, without a look at how all their lines begin.
    std::vector<std::size_t> suspects;
    for (std::size_t index = 1; index < lines.size(); ++index) {
        const std::string_view line = lines[index];
        const bool isAtMargin = !trimmed(line).empty() && !line.starts_with("  ") && !CharSet(")]}>^")(line[0]);
        if ((isAtMargin && lines[index - 1].size() + firstWordLength(line) >= width) ||
            line.substr(indentationOf(line)).starts_with("#(")) {
            suspects.push_back(index);
        }
    }
    if (suspects.empty()) {
        return signs;
    }
    const WrappedLines wrapped(lines, width, WrapStyle::Words);
    for (const std::size_t index : suspects) {
        if (wrapped.isRest(index)) {
            ++signs.oddLines;
            const bool isFull = characterCount(lines[index]) == width && characterCount(lines[index - 1]) == width;
            signs.isEvident = signs.isEvident || lines[index - 1].starts_with("  ") || isFull;
        }
    }
    return signs;
}

std::size_t widthOfText(std::string_view text) {
    std::size_t width = 0;
    for (Scanner in(text); !in.atEnd(); in.advance()) {
        width = std::max(width, characterCount(in.takeLine()));
    }
    return width;
}

std::optional<std::string> joinWrappedLines(std::string_view text, std::size_t width, std::size_t margin,
                                            WrapStyle style) {
    if (!isWindowWidth(width - margin)) {
        return std::nullopt;
    }
    const std::vector<std::string_view> lines = linesOf(text, margin);
    const WrappedLines wrapped(lines, width - margin, style);
    std::string joined;
    std::size_t rests = 0;
    std::size_t owedLines = 0;
    for (std::size_t index = 0; index < lines.size(); ++index, ++owedLines) {
        if (wrapped.isRest(index)) {
            ++rests;
            joined += wrapped.lacksSpace(index) ? " " : "";
        } else {
            joined.append(std::exchange(owedLines, 0), '\n');
        }
        joined += lines[index];
    }
    return rests == 0 ? std::nullopt : std::optional(std::move(joined.append(owedLines, '\n')));
}

} // namespace graphloupe
