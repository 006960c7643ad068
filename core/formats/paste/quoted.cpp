// Dumps within string literals: what `repr` prints, the outputs in a notebook's file, and the messages of a JSON log.

#include "core/formats/paste/cleaning.h"
#include "core/formats/paste/scanner.h"

#include <QString>

#include <charconv>
#include <map>

namespace graphloupe {
namespace {

constexpr std::size_t noPlace = std::string_view::npos;

/// With its quotes, and within one line.
struct Literal {
    std::size_t begin = 0;
    std::size_t end = 0;
    bool holdsBytes = false;
};

/// An apostrophe opens none.
std::vector<Literal> literalsIn(Scanner line) {
    static constexpr CharSet matters("\"'\\");
    std::vector<Literal> literals;
    const auto charBefore = [&](std::size_t count) {
        return line.position() < count ? ' ' : line.text()[line.position() - count];
    };
    while (line.takeWhile([](char c) { return !matters(c); }), !line.atEnd()) {
        const char quote = line.peek();
        const bool holdsBytes = charBefore(1) == 'b' && !isWordChar(charBefore(2));
        if (quote == '\\' || (isWordChar(charBefore(1)) && !holdsBytes)) {
            line.advance(quote == '\\' ? 2 : 1);
            continue;
        }
        Scanner inside = line;
        for (inside.advance(); !inside.atEnd() && inside.peek() != quote;) {
            inside.advance(inside.peek() == '\\' ? 2 : 1);
        }
        if (inside.accept(quote)) {
            literals.push_back({line.position() - (holdsBytes ? 1 : 0), inside.position(), holdsBytes});
            line = inside;
        } else {
            line.advance();
        }
    }
    return literals;
}

/// After a backslash: the number of `\x1b`, `\u2b05` or `\U0001f600`.
std::optional<std::uint32_t> takeEscapedCode(Scanner& in) {
    const std::size_t digits = in.peek() == 'x' ? 2 : in.peek() == 'u' ? 4 : in.peek() == 'U' ? 8 : 0;
    const char* first = in.rest().data() + 1;
    std::uint32_t code = 0;
    if (digits == 0 || in.rest().size() <= digits ||
        std::from_chars(first, first + digits, code, 16).ptr != first + digits) {
        return std::nullopt;
    }
    in.advance(digits + 1);
    return code;
}

/// With the escapes of Python and of JSON.
std::string contentOf(std::string_view text, const Literal& literal) {
    std::string content;
    Scanner in(text, literal.begin + (literal.holdsBytes ? 2 : 1), literal.end - 1);
    while (content += in.takeWhile([](char c) { return c != '\\'; }), in.accept('\\')) {
        const std::optional<std::uint32_t> code = takeEscapedCode(in);
        if (code && literal.holdsBytes) {
            content += static_cast<char>(*code);
        } else if (code) {
            QString character(QChar::fromUcs4(*code));
            if (QChar::isHighSurrogate(*code) && in.accept('\\')) {
                character += QChar::fromUcs4(takeEscapedCode(in).value_or(0));
            }
            content += character.toStdString();
        } else {
            const std::size_t known = std::string_view("ntr\\'\"/").find(in.peek());
            content += known == noPlace ? '\\' : "\n\t\r\\'\"/"[known];
            in.advance(known == noPlace ? 0 : 1);
        }
    }
    return content;
}

/// Literals that follow one another, as the lines of a notebook's output do.
struct Passage {
    /// What they are the value of: `msg` in `"msg": "..."` and in `msg="..."`.
    std::string_view key;
    std::size_t begin = 0;
    std::size_t end = 0;
    std::string content;
    bool holdsDump = false;
};

class PassageFinder {
public:
    PassageFinder(std::string_view text, TextFormats formats) : text_(text), formats_(formats) {}

    /// None where a dump outside quotes comes first: its strings are its own, also if they quote a graph.
    std::vector<Passage> find() && {
        for (Scanner in(text_); in.skipWhitespace(), !in.atEnd();) {
            const std::size_t begin = in.position();
            const std::string_view line = in.takeLine();
            const std::vector<Literal> literals = literalsIn(Scanner(text_, begin, in.position()));
            if (beginsBareDump(line, begin, literals)) {
                if (!hasQuotedDump_) {
                    return {};
                }
                break;
            }
            for (const Literal& literal : literals) {
                take(literal);
            }
        }
        return hasQuotedDump_ ? std::move(passages_) : std::vector<Passage>();
    }

private:
    std::size_t startIn(std::string_view line) const {
        return std::min(findAnyFirstLine(line, formats_), findValueStatement(line));
    }

    bool beginsBareDump(std::string_view line, std::size_t begin, std::span<const Literal> literals) const {
        const std::size_t start = startIn(line);
        return start != noPlace && std::ranges::none_of(literals, [&](const Literal& literal) {
                   return literal.begin < begin + start && begin + start < literal.end;
               });
    }

    std::string_view keyBefore(std::string_view gap) const {
        if (gap.starts_with(':') && gap.find_first_not_of(":[ \t\n") == noPlace) {
            return previous_;
        }
        if (!gap.ends_with('=')) {
            return {};
        }
        const auto word = std::find_if_not(gap.rbegin() + 1, gap.rend(), isWordChar);
        return {word.base(), gap.end() - 1};
    }

    void take(const Literal& literal) {
        const std::string_view gap = trimmed(text_.substr(previousEnd_, literal.begin - previousEnd_));
        const bool isKey = Scanner(text_, literal.end).peek() == ':';
        if (!isKey) {
            if (passages_.empty() || passages_.back().end != previousEnd_ || (!gap.empty() && gap != ",")) {
                passages_.push_back({keyBefore(gap), literal.begin});
            } else if (gap == "," && !passages_.back().content.ends_with('\n')) {
                passages_.back().content += '\n';
            }
            extend(passages_.back(), literal);
        }
        previous_ = text_.substr(literal.begin, literal.end - literal.begin);
        previousEnd_ = literal.end;
    }

    void extend(Passage& passage, const Literal& literal) {
        const std::string content = contentOf(text_, literal);
        for (Scanner in(content); !passage.holdsDump && (in.skipWhitespace(), !in.atEnd());) {
            passage.holdsDump = startIn(in.takeLine()) != noPlace;
        }
        hasQuotedDump_ = hasQuotedDump_ || passage.holdsDump;
        passage.content += content;
        passage.end = literal.end;
    }

    std::string_view text_;
    TextFormats formats_;
    std::vector<Passage> passages_;
    bool hasQuotedDump_ = false;
    std::string_view previous_;
    std::size_t previousEnd_ = 0;
};

/// A log may have a record for each line of a dump, so all passages with the key of one that holds a dump stay.
void keepThoseOfDumps(std::vector<Passage>& passages) {
    struct Total {
        bool holdsDump = false;
        std::size_t lines = 0;
        std::size_t bytes = 0;

        void add(const Passage& passage) {
            holdsDump = holdsDump || passage.holdsDump;
            lines += 1 + std::ranges::count(trimmed(passage.content), '\n');
            bytes += passage.content.size();
        }
        /// Less is a mention of a dump's first line.
        bool isDump() const { return holdsDump && (lines >= 3 || bytes >= 100); }
    };
    std::map<std::string_view, Total> byKey;
    for (const Passage& passage : passages) {
        byKey[passage.key].add(passage);
    }
    std::erase_if(passages, [&](const Passage& passage) {
        Total own;
        own.add(passage);
        return !(passage.key.empty() ? own : byKey[passage.key]).isDump();
    });
}

/// The numbers that a log's record has outside strings, as a prefix: one of them may be a rank.
std::string numbersOfRecord(Scanner line) {
    std::string numbers;
    std::vector<Literal> literals = literalsIn(line);
    literals.push_back({line.text().size(), line.text().size()});
    for (const Literal& literal : literals) {
        Scanner gap(line.text(), line.position(), literal.begin);
        while (gap.takeWhile([](char c) { return !isDigit(c); }), !gap.atEnd()) {
            numbers.append(gap.takeWhile(isDigit)) += ' ';
            gap.takeWhile(CharSet("0123456789."));
        }
        line.seek(literal.end);
    }
    return numbers.empty() ? numbers : numbers + "| ";
}

} // namespace

bool unquoteDumps(std::string& text, TextFormats formats) {
    std::vector<Passage> passages = PassageFinder(text, formats).find();
    keepThoseOfDumps(passages);
    if (passages.empty()) {
        return false;
    }
    const std::string_view whole = text;
    const bool isJson = trimmed(whole).starts_with('{');
    std::string plain;
    std::size_t done = 0;
    for (std::size_t index = 0; index < passages.size(); ++index) {
        const Passage& passage = passages[index];
        const std::size_t next = index + 1 < passages.size() ? passages[index + 1].begin : whole.size();
        const std::size_t begin = done + lineBegin(whole.substr(done), passage.begin - done);
        const std::size_t end = lineEnd(whole.substr(0, next), passage.end);
        const bool isRecord = !passage.key.empty() && (begin == 0 || whole[begin - 1] == '\n') &&
                              lineEnd(whole.substr(0, end), begin) == end;
        const std::string prefix = isRecord ? numbersOfRecord(Scanner(whole, begin, end)) : "";
        plain += isJson ? "" : whole.substr(done, begin - done);
        Scanner in(passage.content);
        do {
            plain.append(prefix).append(in.takeLine()) += '\n';
        } while (in.advance(), !in.atEnd());
        done = end + (end < next ? 1 : 0);
    }
    text = plain.append(isJson ? "" : whole.substr(done));
    return true;
}

} // namespace graphloupe
