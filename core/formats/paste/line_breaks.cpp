#include "core/base/text.h"
#include "core/formats/paste/cleaning.h"
#include "core/formats/paste/scanner.h"

#include <unordered_map>

namespace graphloupe {
namespace {

/// On the line that holds more than half of the text, which is the sign of lost line breaks. At its end without one.
Scanner dominantLine(std::string_view text) {
    const std::size_t middle = text.size() / 2;
    const std::size_t begin = lineBegin(text, middle);
    const std::size_t end = lineEnd(text, middle);
    return Scanner(text, end - begin > middle ? begin : end, end);
}

/// A number that may be a line's, at the end of the best chain of consecutive numbers that leads to it.
struct Candidate {
    std::size_t offset = 0;
    /// Nothing around it makes it look like data.
    bool isSure = false;
    std::int64_t score = 0;
    std::optional<std::size_t> previous;
};

bool looksLikeData(std::string_view before, std::string_view after) {
    before = trimmed(before.substr(before.size() - std::min<std::size_t>(before.size(), 24)));
    after = trimmed(after.substr(0, 8));
    return (before.ends_with(':') && !before.ends_with("):")) || before.ends_with('=') || before.ends_with(".int") ||
           before.ends_with(".constant") || before.ends_with(".index") || after.starts_with('_') ||
           (after.starts_with(": ") && after.size() > 2 && isWordChar(after[2])) ||
           (!after.empty() && isDigit(after[0]));
}

std::vector<Candidate> findCandidates(Scanner in) {
    static constexpr CharSet endsData(",])");
    std::vector<Candidate> candidates;
    std::unordered_map<std::int64_t, std::size_t> bestByNumber;
    bool inString = false;
    while (in.skipSpaces(), !in.atEnd()) {
        const std::size_t begin = in.position();
        const std::string_view digits = in.takeWhile(isDigit);
        if (!digits.empty() && digits.size() <= 9 && !endsData(in.peek()) &&
            !(in.peek() == '.' && isDigit(in.peek(1)))) {
            const std::int64_t number = *parseInt(digits);
            Candidate candidate{begin, !inString && !looksLikeData(in.text().substr(0, begin), in.rest())};
            candidate.score = candidate.isSure ? 3 : 2;
            if (const auto before = bestByNumber.find(number - 1); before != bestByNumber.end()) {
                candidate.previous = before->second;
                candidate.score += candidates[before->second].score;
            }
            const auto [best, isFirst] = bestByNumber.try_emplace(number, candidates.size());
            if (isFirst || candidate.score >= candidates[best->second].score) {
                best->second = candidates.size();
                candidates.push_back(candidate);
            }
        }
        const std::string_view word = in.takeWhile([](char c) { return !isWhitespace(c); });
        inString = inString != (std::ranges::count(word, '"') % 2 == 1);
    }
    return candidates;
}

} // namespace

void splitAtLineNumbers(std::string& text) {
    const Scanner line = dominantLine(text);
    const std::vector<Candidate> candidates = findCandidates(line);
    if (candidates.empty()) {
        return;
    }
    std::vector<std::size_t> offsets;
    std::size_t sure = 0;
    std::optional<std::size_t> link = std::ranges::max_element(candidates, {}, &Candidate::score) - candidates.begin();
    for (; link; link = candidates[*link].previous) {
        offsets.push_back(candidates[*link].offset);
        sure += candidates[*link].isSure ? 1 : 0;
    }
    if (sure < 3 || sure * 3 < offsets.size() || (offsets.front() - offsets.back()) * 3 < line.rest().size()) {
        return;
    }
    for (const std::size_t offset : offsets) {
        if (offset > line.position()) {
            text[offset - 1] = '\n';
        }
    }
}

void splitAtPrefixes(std::string& text, TextFormats formats) {
    constexpr std::size_t longestLine = 1000;
    Scanner in = dominantLine(text);
    in.skipSpaces();
    const std::size_t offset = findAnyFirstLine(in.rest(), formats);
    if (offset == 0 || offset == std::string_view::npos) {
        return;
    }
    const std::size_t firstLine = in.position() + offset;
    const auto takeWordForm = [&] { return formOfPrefix(in.takeWhile([](char c) { return !isWhitespace(c); })); };
    const std::string form = takeWordForm();
    if (form.size() < 3 || form.find_first_of("[0") == std::string::npos || CharSet("%#!")(form[0])) {
        return;
    }
    std::vector<std::size_t> starts;
    while (in.skipSpaces(), !in.atEnd()) {
        if (const std::size_t begin = in.position(); takeWordForm() == form) {
            starts.push_back(begin);
        }
    }
    // The dump's own lines must have it, and not only the messages around them.
    const auto next = std::ranges::upper_bound(starts, firstLine);
    if (starts.end() - next >= 2 && *next - firstLine < longestLine) {
        for (const std::size_t start : starts) {
            text[start - 1] = '\n';
        }
    }
}

std::optional<std::string> splitJoinedLines(std::string_view text, const TextFormat& format) {
    std::optional<std::string> split;
    Scanner in = dominantLine(text);
    in.skipSpaces();
    std::size_t begin = in.position();
    while (format.startsLine && !in.atEnd()) {
        in.takeWhile([](char c) { return !isWhitespace(c); });
        const std::size_t space = in.position();
        in.skipSpaces();
        if (!in.atEnd() && format.startsLine(text.substr(begin, space - begin), in.rest())) {
            if (!split) {
                split = text;
            }
            (*split)[space] = '\n';
            begin = in.position();
        }
    }
    return split;
}

} // namespace graphloupe
