// No tool's prefix is known here. What stands before a dump's first line is taken as a sample, and every line that
// begins in the same way, apart from its numbers, has that prefix.

#include "core/formats/paste/cleaning.h"
#include "core/formats/paste/scanner.h"

#include <algorithm>
#include <set>

namespace graphloupe {
namespace {

constexpr std::size_t longestPrefix = 500;
constexpr CharSet isHexDigit("0123456789abcdef");

/// A number, or an id or address in hexadecimal.
bool skipNumber(Scanner& in) {
    constexpr std::size_t shortestId = 8;
    Scanner id = in;
    const bool isAddress = id.accept("0x");
    if ((id.takeWhile(isHexDigit).size() >= shortestId || isAddress) && !isLetter(id.peek())) {
        in.seek(id.position());
        return true;
    }
    return !in.takeWhile(isDigit).empty();
}

/// Adds the next number, word or sign to the form. Spaces do not count, since numbers are padded with them.
void extendForm(std::string& form, Scanner& in) {
    if (isHexDigit(in.peek()) && skipNumber(in)) {
        form += '0';
    } else if (isLetter(in.peek())) {
        form.append(in.takeWhile(isLetter)) += ' ';
    } else {
        form += in.peek();
        in.advance();
    }
}

std::string_view commonStart(std::string_view a, std::string_view b) {
    return a.substr(0, std::ranges::mismatch(a, b).in1 - a.begin());
}

class PrefixForms {
public:
    bool empty() const { return forms_.empty(); }
    /// Tells whether it is new.
    bool add(const std::string& form) {
        longest_ = std::max(longest_, form.size());
        return !form.empty() && forms_.insert(form).second;
    }
    void remove(const std::string& form) { forms_.erase(form); }

    /// Of the longest prefix that the line has; 0 for none.
    std::size_t lengthIn(std::string_view line) {
        if (forms_.empty()) {
            return 0;
        }
        start_.clear();
        ends_.resize(longest_ + 1);
        for (Scanner in(line); start_.size() < longest_ && (in.skipSpaces(), !in.atEnd());) {
            extendForm(start_, in);
            if (start_.size() <= longest_) {
                ends_[start_.size()] = in.position();
            }
        }
        // A form that the line begins with sorts before it, and what lies between them begins with that form too.
        for (std::string_view start = start_; !start.empty();) {
            const auto after = forms_.upper_bound(start);
            if (after == forms_.begin()) {
                break;
            }
            const std::string& form = *std::prev(after);
            if (start.starts_with(form)) {
                return ends_[form.size()];
            }
            start = commonStart(start, form);
        }
        return 0;
    }

private:
    std::set<std::string, std::less<>> forms_;
    std::size_t longest_ = 0;
    // The form of the current line's start, and by its length the place in the line.
    std::string start_;
    std::vector<std::size_t> ends_;
};

bool leavesBracketOpen(std::string_view text) {
    return std::ranges::count_if(text, CharSet("([{")) > std::ranges::count_if(text, CharSet(")]}"));
}

/// As opposed to the earlier part of a statement that quotes or nests a graph.
bool mayBePrefix(std::string_view sample) {
    const auto has = [&](std::string_view part) { return sample.find(part) != std::string_view::npos; };
    return sample.size() <= longestPrefix && !leavesBracketOpen(sample) && !has(" = ") && !has(" @") &&
           std::ranges::count(sample, '"') % 2 == 0 && !trimmed(sample).ends_with('=');
}

bool beginsComment(std::string_view text) {
    return text.starts_with("//") || (text.starts_with('#') && !isDigit(Scanner(text).peek(1)));
}

/// A comment within a prefix may be the dump's own, so it is left for the next round.
std::string_view beforeInnerComment(std::string_view sample) {
    for (std::size_t place = sample.find_first_not_of("#/"); place < sample.size(); ++place) {
        if (beginsComment(sample.substr(place))) {
            return sample.substr(0, place);
        }
    }
    return sample;
}

class PrefixLearner {
public:
    PrefixLearner(std::string_view text, std::span<Line> lines, TextFormats formats)
        : text_(text), lines_(lines), formats_(formats) {}

    FoundPrefixes find() && {
        std::vector<std::pair<Line*, std::size_t>>& lengths = found_.lengths;
        for (std::size_t index = 0; index < lines_.size(); ++index) {
            if (offsetOf(index) < bareUntil_) {
                continue;
            }
            const std::size_t length = usual_.lengthIn(textOf(lines_[index]));
            if (length > 0) {
                lastPrefixed_ = offsetOf(index);
            } else {
                learnFrom(index);
            }
            if (offsetOf(index) >= bareUntil_) {
                lengths.emplace_back(&lines_[index], length);
            }
        }
        // Beside a real dump, one in comments was commented out, and a single statement is a quotation.
        PrefixForms& forms = !usual_.empty() || hasBareDump_ ? usual_
                             : !ofComments_.empty()          ? ofComments_
                                                             : ofExcerpts_;
        for (auto& [line, length] : lengths) {
            if (&forms != &usual_ || line->data() <= lastChange_) {
                length = forms.lengthIn(textOf(*line));
            }
        }
        std::erase_if(lengths, [](const auto& entry) { return entry.second == 0; });
        return std::move(found_);
    }

private:
    std::size_t offsetOf(std::size_t index) const { return lines_[index].data() - text_.data(); }

    void learnFrom(std::size_t index) {
        const std::string_view line = textOf(lines_[index]);
        const std::size_t first = findAnyFirstLine(line, formats_);
        if (first == 0 || (line[0] == '%' && !isWhitespace(Scanner(line).peek(1)))) {
            hasBareDump_ = hasBareDump_ || first == 0;
            return passBareDump(offsetOf(index));
        }
        const std::size_t start = first != std::string_view::npos ? first : findValueStatement(line);
        if (start == std::string_view::npos || ofComments_.lengthIn(line) > 0 || !mayBePrefix(line.substr(0, start))) {
            return;
        }
        const std::string form = formOfPrefix(beforeInnerComment(line.substr(0, start)));
        if (start != first) {
            ofExcerpts_.add(form);
            return;
        }
        PrefixForms& forms = beginsComment(line) ? ofComments_ : usual_;
        forms.add(form);
        forms.add(partSharedWithBody(form, index));
        // The rest of a wrapped line has only the outer part, such as a mail's `>`.
        if (const std::string_view signs = Scanner(line).takeWhile(CharSet(">|")); signs.size() < start) {
            forms.add(std::string(signs));
        }
        lastChange_ = line.data();
        newest_ = {offsetOf(index) + start, form};
    }

    /// The first line may have words of its own after the prefix, as in `12:00:01 Exported graph: graph(`.
    std::string partSharedWithBody(std::string_view form, std::size_t index) const {
        constexpr std::size_t mostFirstLines = 256;
        std::span<Line> body = lines_.subspan(index + 1);
        for (std::size_t passed = 0; passed < mostFirstLines && !body.empty(); ++passed, body = body.subspan(1)) {
            if (findAnyFirstLine(textOf(body[0]).substr(0, 4 * longestPrefix), formats_) == std::string_view::npos) {
                break;
            }
        }
        if (body.size() < 2) {
            return {};
        }
        for (const Line line : body.first(2)) {
            form = commonStart(form, formOfPrefix(textOf(line).substr(0, longestPrefix)));
        }
        while (!form.empty() && (isLetter(form.back()) || leavesBracketOpen(form))) {
            form.remove_suffix(1);
        }
        return std::string(form);
    }

    /// The lines of a dump without prefixes are left alone, whatever they look like.
    void passBareDump(std::size_t offset) {
        if (!found_.dumps) {
            found_.dumps = findAllDumps(text_, formats_);
        }
        const auto around =
            std::ranges::upper_bound(*found_.dumps, offset, {}, [](const FoundDump& found) { return found.dump.end; });
        if (around == found_.dumps->end() || around->dump.begin > lineEnd(text_, offset) ||
            lastPrefixed_ > around->dump.begin) {
            return;
        }
        hasBareDump_ = true;
        bareUntil_ = around->dump.end;
        if (newest_.first == around->dump.begin) {
            // Only the first line had it, and the format may take it for a title.
            usual_.remove(newest_.second);
            lastChange_ = text_.data() + offset;
        }
    }

    std::string_view text_;
    std::span<Line> lines_;
    TextFormats formats_;
    FoundPrefixes found_;

    PrefixForms usual_;
    PrefixForms ofComments_;
    PrefixForms ofExcerpts_;
    /// Where the first line began that the last form came from, and that form.
    std::pair<std::size_t, std::string> newest_;
    /// Lines up to here were measured before all forms were known.
    const char* lastChange_ = text_.data();
    std::size_t lastPrefixed_ = 0;
    std::size_t bareUntil_ = 0;
    bool hasBareDump_ = false;
};

} // namespace

std::string formOfPrefix(std::string_view prefix) {
    std::string form;
    for (Scanner in(prefix); in.skipSpaces(), !in.atEnd();) {
        extendForm(form, in);
    }
    return form;
}

FoundPrefixes findPrefixes(std::string_view text, std::span<Line> lines, TextFormats formats) {
    return PrefixLearner(text, lines, formats).find();
}

} // namespace graphloupe
