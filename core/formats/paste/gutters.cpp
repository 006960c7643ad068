#include "core/base/text.h"
#include "core/formats/paste/cleaning.h"
#include "core/formats/paste/scanner.h"

#include <algorithm>

namespace graphloupe {
namespace {

constexpr std::size_t shortestRun = 3;
/// Lines without a number between two with one: the line that a number stands above, or the rest of a wrapped one.
constexpr std::size_t longestGap = 8;

struct NumberedLine {
    std::size_t index = 0;
    std::int64_t number = 0;
    std::size_t digits = 0;
    /// What parts the number from the line, with the spaces before it.
    std::string_view mark;
    std::size_t indentation = 0;
};

std::string_view takeMark(Scanner& in) {
    const std::size_t begin = in.position();
    if (!in.accept('.') && !in.accept(':') && !in.accept(')') && !in.accept("\u2192")) {
        in.skipSpaces();
        if (!in.accept('|') && !in.accept("\u2502")) {
            return {};
        }
    }
    return in.since(begin);
}

std::optional<NumberedLine> numberedLine(std::span<Line> lines, std::size_t index) {
    Scanner in(textOf(lines[index]));
    const std::string_view digits = in.takeWhile(isDigit);
    const bool isListItem = in.peek() == ',' && (trimmed(in.rest()).ends_with(',') || in.rest().find('%') > 2);
    if (digits.empty() || digits.size() > 9 || isListItem || (in.peek() == '.' && isDigit(in.peek(1)))) {
        return std::nullopt;
    }
    NumberedLine line{index, *parseInt(digits), digits.size(), takeMark(in)};
    if (index > 0) {
        const std::string_view before(lines[index - 1].data(), lines[index].data());
        line.indentation = before.size() - lineBegin(before, before.size());
    }
    return line;
}

bool continues(const std::vector<NumberedLine>& run, const NumberedLine& line) {
    const NumberedLine& last = run.back();
    const std::int64_t step = line.number - last.number;
    const bool isAligned = last.index == 0 || std::max(line.indentation, last.indentation) <=
                                                  std::min(line.indentation, last.indentation) + 2;
    // Some sites leave out empty lines, and people leave out long stretches.
    const bool maySkip = line.index == last.index + 1 && (step <= 3 || run.size() >= shortestRun);
    return isAligned && (step == 1 || (step > 1 && maySkip));
}

bool blankRun(std::span<Line> lines, const std::vector<NumberedLine>& run) {
    if (run.size() < std::min(shortestRun, std::max<std::size_t>(lines.size(), 2))) {
        return false;
    }
    // Only a mark that most lines have is the gutter's: a line of the dump may begin with `:` or `)` too.
    const auto marked = std::ranges::count_if(run, [](const NumberedLine& line) { return !line.mark.empty(); });
    const bool hasMarks = marked * 4 > std::ssize(run) * 3;
    for (const NumberedLine& line : run) {
        blankFront(lines[line.index], line.digits + (hasMarks ? line.mark.size() : 0));
    }
    return true;
}

} // namespace

bool blankLineNumbers(std::span<Line> lines) {
    bool found = false;
    std::vector<NumberedLine> run;
    // Begins at a number that does not fit `run`, which may be stray data or the start of the next listing.
    std::vector<NumberedLine> rival;
    std::vector<std::vector<NumberedLine>> runs;
    for (std::size_t index = 0; index < lines.size(); ++index) {
        const std::optional<NumberedLine> line = isDigit(lines[index][0]) ? numberedLine(lines, index) : std::nullopt;
        if (!line) {
            continue;
        }
        if (!run.empty() && index > run.back().index + longestGap + 1) {
            runs.push_back(std::exchange(run, std::exchange(rival, {})));
        }
        if (run.empty() || continues(run, *line)) {
            run.push_back(*line);
            rival.clear();
            continue;
        }
        if (!rival.empty() && !continues(rival, *line)) {
            rival.clear();
        }
        rival.push_back(*line);
        if (rival.size() == shortestRun) {
            runs.push_back(std::exchange(run, std::exchange(rival, {})));
        }
    }
    runs.push_back(std::move(run));
    for (const std::vector<NumberedLine>& each : runs) {
        found = blankRun(lines, each) || found;
    }
    return found;
}

} // namespace graphloupe
