#pragma once

#include "core/base/error.h"
#include "core/ir/diagnostic.h"

#include <array>
#include <string_view>
#include <vector>

namespace graphloupe {

/// A set of bytes, for Scanner::takeWhile and similar methods.
class CharSet {
public:
    constexpr explicit CharSet(std::string_view members) { add(members); }
    /// Letters, digits, `_`, the bytes of all characters beyond ASCII, and `more`.
    static constexpr CharSet word(std::string_view more = {}) {
        CharSet set("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
        set.add(more);
        for (std::size_t code = 128; code < set.members_.size(); ++code) {
            set.members_[code] = true;
        }
        return set;
    }

    constexpr bool operator()(char c) const { return members_[static_cast<unsigned char>(c)]; }

private:
    constexpr void add(std::string_view members) {
        for (const char c : members) {
            members_[static_cast<unsigned char>(c)] = true;
        }
    }

    std::array<bool, 256> members_{};
};

inline constexpr CharSet isDigit("0123456789");
inline constexpr CharSet isLetter("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_");
inline constexpr CharSet isWordChar = CharSet::word();
inline constexpr CharSet isWhitespace(" \t\n");

std::string_view trimmed(std::string_view text);
/// The offset at which the line around `offset` begins, and that of its `\n` or the end of the text.
std::size_t lineBegin(std::string_view text, std::size_t offset);
std::size_t lineEnd(std::string_view text, std::size_t offset);

/// The first place where `sign` stands, and not as the end of a longer word; or npos.
std::size_t findSign(std::string_view line, std::string_view sign);

/// Whether a line has an open quote. One that stays open for long is taken for a stray.
bool endsInsideString(std::string_view line);

/// Text that a parser cannot read. Parsers catch it for each statement, and go on with the next.
class SyntaxError : public Error {
public:
    SyntaxError(const std::string& message, std::size_t where) : Error(message), offset(where) {}
    std::size_t offset;
};

/// A position in a part of a text, for parsers written by hand. Offsets count from the start of the whole text.
/// Nothing skips white space unless it says so.
class Scanner {
public:
    explicit Scanner(std::string_view text, std::size_t begin = 0, std::size_t end = std::string_view::npos)
        : text_(text.substr(0, end)), position_(begin) {}

    std::size_t position() const { return position_; }
    void seek(std::size_t offset) { position_ = offset < text_.size() ? offset : text_.size(); }
    void advance(std::size_t count = 1) { seek(position_ + count); }
    bool atEnd() const { return position_ >= text_.size(); }
    bool atLineEnd() const { return atEnd() || peek() == '\n'; }
    /// 0 past the end.
    char peek(std::size_t ahead = 0) const {
        return position_ + ahead < text_.size() ? text_[position_ + ahead] : '\0';
    }
    /// From the start of the whole text to the end of the part.
    std::string_view text() const { return text_; }
    std::string_view rest() const { return text_.substr(position_); }
    std::string_view since(std::size_t offset) const { return text_.substr(offset, position_ - offset); }

    /// Within the line.
    void skipSpaces() {
        takeWhile([](char c) { return c == ' ' || c == '\t'; });
    }
    void skipWhitespace() { takeWhile(isWhitespace); }

    bool at(std::string_view token) const { return rest().starts_with(token); }
    /// Whether the token is next, and no letter, digit or `_` follows it.
    bool atWord(std::string_view word) const { return at(word) && !isWordChar(peek(word.size())); }
    bool accept(char c) { return peek() == c && pass(1); }
    bool accept(std::string_view token) { return at(token) && pass(token.size()); }
    bool acceptWord(std::string_view word) { return atWord(word) && pass(word.size()); }
    void expect(char c);
    void expect(std::string_view token);

    template <typename Predicate>
    std::string_view takeWhile(const Predicate& holds) {
        const std::size_t begin = position_;
        std::size_t end = begin;
        while (end < text_.size() && holds(text_[end])) {
            ++end;
        }
        position_ = end;
        return {text_.data() + begin, end - begin};
    }
    /// Up to the line's end, which stays next.
    std::string_view takeLine();
    /// At a quote: what is between it and its match on the same line, with backslash escapes still in it.
    std::string_view takeQuoted();
    /// At one of `([{<`: everything up to its match, both included. Strings in double quotes are passed over, and so
    /// are `->` and a `<` or `>` that has no partner.
    std::string_view takeBracketed();
    /// Up to the first of `stops` or the first closing bracket outside brackets and strings, or to the end.
    std::string_view takeUntil(const CharSet& stops);

    /// Throws a SyntaxError at the position.
    [[noreturn]] void fail(const std::string& message) const;
    /// "expected `wanted`, but found" whatever is next.
    [[noreturn]] void failExpecting(std::string_view wanted) const;

    /// One level of a recursive parser, for as long as it lives. It throws a SyntaxError past `limits::textNesting`.
    class Nesting {
    public:
        explicit Nesting(Scanner& scanner);
        Nesting(const Nesting&) = delete;
        Nesting& operator=(const Nesting&) = delete;
        ~Nesting() { --depth_; }

    private:
        int& depth_;
    };

private:
    bool pass(std::size_t count) {
        position_ += count;
        return true;
    }

    std::string_view text_;
    std::size_t position_;
    int depth_ = 0;
};

/// From offsets to lines and columns, for one thread.
class LineIndex {
public:
    explicit LineIndex(std::string_view text);

    /// Of the text from `begin` up to `end`.
    SourceSpan span(std::size_t begin, std::size_t end) const;
    Diagnostic diagnostic(Severity severity, std::string message, std::size_t offset,
                          Diagnostic::Kind kind = Diagnostic::Kind::General) const;
    /// "cannot read this statement: ..." at the place of the error.
    Diagnostic unreadStatement(const SyntaxError& error) const;

private:
    std::uint32_t lineOf(std::size_t offset) const;

    std::vector<std::size_t> starts_;
    /// The last answer. Parsers ask in order, so the next is mostly within a few lines of it.
    mutable std::size_t recent_ = 0;
};

} // namespace graphloupe
