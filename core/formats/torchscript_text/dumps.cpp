#include "core/formats/torchscript_text/syntax.h"
#include "core/formats/torchscript_text/torchscript_text.h"

#include <algorithm>

namespace graphloupe {
namespace torchscript {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// `(%` or `()`, with any white space.
bool atValueList(Scanner& in) {
    in.skipSpaces();
    if (!in.accept('(')) {
        return false;
    }
    in.skipWhitespace();
    return in.peek() == '%' || in.peek() == ')';
}

bool isComment(std::string_view line) {
    return line.starts_with('#') || line.starts_with("//");
}

/// `%name :`, as opposed to a use.
bool atDefinition(std::string_view text) {
    Scanner in(text);
    if (!in.accept('%')) {
        return false;
    }
    const std::string_view name = in.takeWhile(isNameChar);
    in.skipSpaces();
    return name.ends_with(':') || in.peek() == ':' || in.peek() == '=';
}

bool belongsToBody(std::string_view line) {
    return line.starts_with('%') || line.starts_with("= ") || line.starts_with("->") || atBlockHeader(line);
}

std::string_view firstWords(std::string_view text, std::size_t offset) {
    Scanner in(text, offset);
    in.skipSpaces();
    return in.rest();
}

/// After the `return` that closes the graph, or in a dump that is cut off, after its last statement.
std::size_t endOfGraph(std::string_view text, std::size_t begin) {
    std::size_t end = lineEnd(text, begin);
    for (std::size_t next = end + 1; next < text.size(); next = lineEnd(text, next) + 1) {
        const std::string_view line = firstWords(text, next);
        if (atReturn(line)) {
            const std::size_t closing = text.find(')', next);
            Scanner in(text, lineEnd(text, closing == npos ? next : closing));
            end = in.position();
            in.skipWhitespace();
            return in.accept('}') ? in.position() : end;
        }
        end = belongsToBody(line) ? lineEnd(text, next) : end;
    }
    return end;
}

/// What stands before the header on its line, or else a line above it that reads like a heading.
std::string titleBefore(std::string_view text) {
    const bool isSameLine = !trimmed(text.substr(lineBegin(text, text.size()))).empty();
    text = trimmed(text);
    std::string_view line = trimmed(text.substr(lineBegin(text, text.size())));
    const bool isHeading = line.ends_with(':') || line.starts_with("After ") || line.starts_with("Before ");
    if (line.size() > 120 || !(isHeading || isSameLine)) {
        return {};
    }
    line.remove_prefix(std::min(line.size(), line.find_first_not_of("#/ ")));
    return std::string(trimmed(line.substr(0, line.find_last_not_of(':') + 1)));
}

struct Header {
    std::size_t begin = 0;
    bool isTrailer = false;
};

std::vector<Header> findHeaders(std::string_view text) {
    std::vector<Header> headers;
    std::size_t searched = 0;
    for (std::size_t found = text.find("graph("); found != npos; found = text.find("graph(", found + 1)) {
        if ((found > 0 && CharSet::word("@.")(text[found - 1])) || !atGraphHeader(text.substr(found))) {
            continue;
        }
        const std::size_t from = std::exchange(searched, found);
        const std::string_view line = firstWords(text, from + lineBegin(text.substr(from), found - from));
        if (atTrailer(line)) {
            headers.push_back({static_cast<std::size_t>(line.data() - text.data()), true});
        } else if (!isComment(line)) {
            headers.push_back({found});
        }
    }
    return headers;
}

/// Statements that were copied without their graph's header.
std::vector<Dump> findFragment(std::string_view text) {
    for (std::size_t begin = 0; begin < text.size(); begin = lineEnd(text, begin) + 1) {
        const std::string_view line = firstWords(text.substr(0, lineEnd(text, begin)), begin);
        const auto has = [&](std::string_view part) { return line.find(part) != npos; };
        if (atDefinition(line) && (has("= aten::") || has("= prim::") || has("= onnx::"))) {
            return {{formatNamed("torchscript-text"), begin, endOfGraph(text, begin)}};
        }
    }
    return {};
}

std::vector<Dump> findDumps(std::string_view text) {
    const std::vector<Header> headers = findHeaders(text);
    std::vector<Dump> dumps;
    for (std::size_t i = 0; i < headers.size(); ++i) {
        const auto [begin, isTrailer] = headers[i];
        const std::size_t end = endOfGraph(text.substr(0, i + 1 < headers.size() ? headers[i + 1].begin : npos), begin);
        const std::size_t previousEnd = dumps.empty() ? 0 : dumps.back().end;
        const std::string_view between = text.substr(previousEnd, begin - previousEnd);
        if (isTrailer && !dumps.empty() && !trimmed(between).ends_with(':')) {
            dumps.back().end = end;
        } else {
            dumps.push_back({formatNamed("torchscript-text"), begin, end, titleBefore(between)});
        }
    }
    return dumps.empty() ? findFragment(text) : dumps;
}

std::size_t findFirstLine(std::string_view line) {
    const std::size_t place = findSign(line, "graph(");
    const bool isHeader = place != npos && atGraphHeader(line.substr(place));
    return isHeader && (place == 0 || line[place - 1] != '@') ? place : npos;
}

bool beginsStatement(std::string_view line, std::string_view rest) {
    if (atGraphHeader(rest)) {
        return !line.ends_with('=') && !line.ends_with("graph:");
    }
    if (atReturn(line) && (line.ends_with(')') || line.ends_with(';'))) {
        return true;
    }
    if (rest.starts_with("= ")) {
        // Either the `=` of this statement, or the next statement, which has no results.
        const bool isComplete = line.find("= ") != npos || line.starts_with("->") || line.ends_with("):") ||
                                line.ends_with('{') || line == "}";
        return isComplete && !line.ends_with(".)") && rest.size() > 2 && (isWordChar(rest[2]) || rest[2] == '^');
    }
    if (atDefinition(rest)) {
        return !line.ends_with(',') && !isComment(line);
    }
    return atBlockHeader(rest) || atReturn(rest) || atTrailer(rest) || rest.starts_with("-> (") ||
           rest.starts_with("// ") || (rest[0] == '}' && (rest.size() == 1 || isWhitespace(rest[1])));
}

bool startsLine(std::string_view line, std::string_view rest) {
    return beginsStatement(line, rest) && !endsInsideString(line);
}

} // namespace

bool atGraphHeader(std::string_view text) {
    Scanner in(text);
    return in.accept("graph") && atValueList(in) && (in.peek() == '%' || in.at("):") || in.at(") {"));
}

bool atTrailer(std::string_view text) {
    Scanner in(text);
    return in.accept("with ") && !in.takeWhile(isOperatorChar).empty() && in.accept(" = ") && atGraphHeader(in.rest());
}

bool atBlockHeader(std::string_view text) {
    Scanner in(text);
    return in.accept("block") && !in.takeWhile(isDigit).empty() && in.peek() == '(';
}

bool atReturn(std::string_view text) {
    Scanner in(text);
    return in.accept("return") && atValueList(in);
}

} // namespace torchscript

TextFormat torchScriptTextFormat() {
    return {torchscript::findDumps, torchscript::readDump, torchscript::startsLine, torchscript::findFirstLine};
}

} // namespace graphloupe
