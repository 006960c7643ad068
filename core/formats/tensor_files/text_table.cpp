#include "core/base/text.h"
#include "core/formats/literal.h"
#include "core/formats/paste/cleaning.h"
#include "core/formats/paste/scanner.h"
#include "core/formats/printed_literal.h"
#include "core/formats/tensor_files/plain_files.h"

#include <QString>

#include <nlohmann/json.hpp>

namespace graphloupe {
namespace {

using Cells = std::vector<std::string>;

/// By the last line with numbers, since a title may have any sign in it. A space stands for any white space.
char separatorOf(std::string_view text, bool holdsStrings) {
    std::string_view line;
    for (Scanner in(text); in.skipWhitespace(), !in.atEnd();) {
        const std::string_view next = in.takeLine();
        line = holdsStrings || (!next.starts_with('#') && std::ranges::any_of(next, isDigit)) || line.empty() ? next
                                                                                                              : line;
    }
    if (holdsStrings) {
        return ',';
    }
    for (const char separator : {';', '\t', '|', ','}) {
        if (line.find(separator) != std::string_view::npos) {
            return separator;
        }
    }
    return text.find(',') != std::string_view::npos && trimmed(line).find(' ') == std::string_view::npos ? ',' : ' ';
}

/// Up to the end of the row, without the empty cells at its end.
Cells takeCells(Scanner& in, char separator) {
    Cells cells;
    const auto isPadding = [&](char c) { return c == ' ' || (c == '\t' && separator != '\t'); };
    do {
        in.takeWhile(isPadding);
        std::string& cell = cells.emplace_back();
        for (bool isQuoted = in.accept('"'); isQuoted; isQuoted = in.accept('"') && (cell += '"', true)) {
            cell += in.takeWhile([](char c) { return c != '"'; });
            in.advance();
        }
        cell += trimmed(
            in.takeWhile([&](char c) { return c != separator && c != '\n' && (separator != ' ' || c != '\t'); }));
    } while (!in.atLineEnd() && (in.advance(), true));
    in.advance();
    while (!cells.empty() && cells.back().empty()) {
        cells.pop_back();
    }
    return cells;
}

/// A spreadsheet's errors, such as `#DIV/0!` and `#N/A`, and its `####` for a narrow column, are cells.
bool atComment(Scanner in) {
    in.skipSpaces();
    const std::string_view marks = in.takeWhile(CharSet("#"));
    const std::string_view word = in.takeWhile(CharSet("ABCDEFGHIJKLMNOPQRSTUVWXYZ/0"));
    const bool isCell =
        word.empty() ? marks.size() > 2 && CharSet(",;\t")(in.peek()) : word == "N/A" || CharSet("!?")(in.peek());
    return !marks.empty() && !isCell;
}

class TableParser {
public:
    TableParser(std::string_view text, const Type& expected)
        : text_(text), expected_(expected), separator_(separatorOf(text, expected.dtype == DType::String)) {}

    Tensor parse() && {
        const bool holdsStrings = expected_.dtype == DType::String;
        for (Scanner in(text_); !in.atEnd();) {
            rowBegin_ = in.position();
            if (!holdsStrings && atComment(in)) {
                in.takeLine();
                in.advance();
                continue;
            }
            const Cells cells = takeCells(in, separator_);
            if (cells.empty()) {
                const bool hasCells =
                    separator_ != ' ' && in.since(rowBegin_).find_first_of(",;\"") != std::string_view::npos;
                followsEmptyCells_ = followsEmptyCells_ || (hasCells && !rows_.empty());
            } else if (holdsStrings || !isHeading(cells)) {
                addRow(std::span(cells).subspan(hasRowLabels_ ? 1 : 0), holdsStrings);
            }
        }
        if (rows_.empty()) {
            fail("it holds no row of numbers");
        }
        requireClearDecimalSign();
        settleNumberedColumns();
        return datumFromJson(rows_, Type::tensor(expected_.dtype)).tensor();
    }

private:
    [[noreturn]] void refuse(const std::string& reason) const {
        fail("line {}: {}", LineIndex(text_).span(rowBegin_, rowBegin_).line, reason);
    }

    /// A title or the names of the columns, before the first numbers.
    bool isHeading(const Cells& cells) {
        if (!rows_.empty()) {
            return false;
        }
        // pandas leaves the corner above its index empty.
        const bool hasEmptyCorner = cells[0].empty() && !hasRowLabels_;
        const bool hasNames = std::ranges::none_of(cells, [&](const std::string& cell) { return mayBeNumber(cell); });
        const bool isTitle = separator_ == ' ' && !hasRowLabels_ && isLetter(cells[0][0]) && !mayBeNumber(cells[0]);
        if (hasEmptyCorner && (hasNames || countsFromZero(std::span(cells).subspan(1)))) {
            return hasRowLabels_ = true;
        }
        return hasNames || isTitle;
    }

    static bool mayBeNumber(const std::string& cell) {
        return printedNumber(cell) || isAmong(cell, "NA N/A n/a #N/A null NULL None") || cell.starts_with('#') ||
               (cell.find_first_of("0123456789") < 3 && !isLetter(cell[0]));
    }

    static bool countsFromZero(std::span<const std::string> cells) {
        std::size_t next = 0;
        return std::ranges::all_of(cells, [&](const std::string& cell) { return cell == std::to_string(next++); });
    }

    nlohmann::json numberIn(const std::string& cell) {
        refuseIfAbbreviated(cell);
        std::string plain = cell;
        if (const std::size_t comma = cell.find(',');
            comma != std::string::npos && cell.find('.') == std::string::npos) {
            plain[comma] = '.';
            const bool mayBeThousands = cell.size() - comma == 4 && !cell.starts_with("0,") && !cell.starts_with("-0,");
            (mayBeThousands ? doubtfulComma_ : decimalComma_) = cell;
        } else if (cell.find('.') != std::string::npos) {
            hasDecimalPoint_ = true;
        }
        if (std::optional<nlohmann::json> number = printedNumber(plain)) {
            return *std::move(number);
        }
        refuse(cell.empty() ? "a cell is empty; write nan where a number is missing"
                            : fmt::format("'{}' is not a plain number", printable(cell.substr(0, 40))));
    }

    void addRow(std::span<const std::string> cells, bool holdsStrings) {
        // pandas writes a row of NaNs in that way.
        if (followsEmptyCells_ && !expected_.fixedSizes()) {
            refuse("the row before it has only empty cells; remove that row, or write nan in it");
        }
        nlohmann::json row = nlohmann::json::array();
        for (const std::string& cell : cells) {
            row.push_back(holdsStrings ? nlohmann::json(cell) : numberIn(cell));
        }
        if (!rows_.empty() && row.size() != rows_[0].size()) {
            refuse(fmt::format("it has {} values, but the first row has {}", row.size(), rows_[0].size()));
        }
        if (rows_.empty()) {
            mayNumberColumns_ = !holdsStrings && !hasRowLabels_ && countsFromZero(cells);
        }
        rows_.push_back(std::move(row));
    }

    void requireClearDecimalSign() const {
        const std::string& withComma = decimalComma_.empty() ? doubtfulComma_ : decimalComma_;
        if (!withComma.empty() && (hasDecimalPoint_ || decimalComma_.empty())) {
            fail("the comma in '{}' may be a decimal sign or a thousands separator; write numbers as 1234.5",
                 printable(withComma));
        }
    }

    /// pandas names columns 0, 1, 2 by default. Where the shape is fixed, it tells whether that row is data.
    void settleNumberedColumns() {
        const auto count = static_cast<std::int64_t>(rows_.size() * rows_[0].size());
        const std::optional<Sizes> fixed = expected_.fixedSizes();
        if (!mayNumberColumns_ || rows_.size() < 2) {
            return;
        }
        if (fixed && elementCount(*fixed) == count - std::ssize(rows_[0])) {
            rows_.erase(0);
        } else if (!fixed && hasDecimalPoint_ && rows_[0].size() > 1) {
            fail("its first row counts from 0, and may be numbers or the names of the columns; write it with "
                 "header=False, or those numbers as 0.0, 1.0");
        }
    }

    std::string_view text_;
    const Type& expected_;
    char separator_;
    nlohmann::json rows_ = nlohmann::json::array();
    std::size_t rowBegin_ = 0;
    bool hasRowLabels_ = false;
    bool followsEmptyCells_ = false;
    bool mayNumberColumns_ = false;
    bool hasDecimalPoint_ = false;
    /// A cell of each kind, or nothing.
    std::string decimalComma_;
    std::string doubtfulComma_;
};

} // namespace

Tensor parseTable(std::string_view text, const Type& expected) {
    QString lines = QString::fromUtf8(text).replace("\r\n", "\n").replace(u'\r', u'\n');
    if (expected.dtype == DType::String) {
        return TableParser(lines.toStdString(), expected).parse();
    }
    std::string plain = lines.replace(u'\u2212', u'-').toStdString();
    normalizeCharacters(plain);
    return TableParser(plain, expected).parse();
}

} // namespace graphloupe
