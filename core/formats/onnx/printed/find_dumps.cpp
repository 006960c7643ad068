#include "core/formats/onnx/printed/parsers.h"

namespace graphloupe::onnx_format {
namespace {

constexpr std::size_t notFound = std::string_view::npos;

/// Each place where `sign` stands and `holds` for a scanner at it.
std::vector<std::size_t> placesOf(std::string_view text, std::string_view sign, const auto& holds) {
    std::vector<std::size_t> places;
    for (std::size_t place = text.find(sign); place != notFound; place = text.find(sign, place + 1)) {
        if (holds(Scanner(text, place))) {
            places.push_back(place);
        }
    }
    return places;
}

bool beginsWord(const Scanner& in) {
    return in.position() == 0 || isWhitespace(in.text()[in.position() - 1]);
}

bool atReturnStatement(Scanner in) {
    if (!beginsWord(in) || !in.acceptWord("return")) {
        return false;
    }
    in.skipWhitespace();
    return in.peek() == '%' || in.peek() == '}';
}

/// After the `}` that follows a return statement.
std::size_t endOfBody(std::string_view text, std::size_t returned) {
    Scanner in(text, returned);
    for (int depth = 1; depth > 0 && !in.atEnd(); in.advance()) {
        in.takeWhile([](char c) { return c != '{' && c != '}'; });
        depth += in.peek() == '{' ? 1 : -1;
    }
    return in.position();
}

/// Of a dump that is cut off: after the last line with a value.
std::size_t endOfStatements(std::string_view text, std::size_t begin, std::string_view valueSign) {
    const std::size_t last = text.substr(begin).rfind(valueSign);
    return last == notFound ? text.size() : lineEnd(text, begin + last);
}

/// `text` ends where the next model begins.
std::size_t endOfIrDump(std::string_view text, std::size_t begin) {
    int depth = 0;
    for (Scanner in(text, begin); in.takeWhile([](char c) { return c != 'i' && c != 'r'; }), !in.atEnd();) {
        if (in.accept("inputs=(")) {
            ++depth;
        } else if (!atReturnStatement(in) || --depth > 0) {
            in.advance();
        } else {
            const std::size_t end = endOfBody(text, in.position());
            in.seek(end);
            in.skipWhitespace();
            if (!atIrHeader(in, "opset_imports")) {
                return end;
            }
            depth = 0;
        }
    }
    return endOfStatements(text, begin, "%\"");
}

/// Statements that were copied without the beginning of their graph.
std::vector<Dump> findIrFragment(std::string_view text) {
    const std::size_t arrow = text.find(" \u2B05");
    Scanner line(text, arrow == notFound ? text.size() : lineBegin(text, arrow));
    line.skipSpaces();
    if (!line.at("%\"")) {
        return {};
    }
    const std::string_view before = trimmed(text.substr(0, line.position()));
    const std::size_t above = lineBegin(text, before.empty() ? 0 : before.data() + before.size() - text.data());
    const std::size_t caption = text.find_first_not_of("0123456789| \n", above);
    const std::size_t begin = text[caption] == '#' ? caption : line.position();
    return {{formatNamed(irFormatName), begin, endOfIrDump(text, begin)}};
}

/// After the graph's brace. `text` ends where the next graph begins.
std::size_t endOfPrintableGraph(std::string_view text, std::size_t begin) {
    for (std::size_t place = text.find("return", begin); place != notFound; place = text.find("return", place + 1)) {
        if (atReturnStatement(Scanner(text, place))) {
            return endOfBody(text, place);
        }
    }
    return endOfStatements(text, begin, "%");
}

} // namespace

bool atIrHeader(Scanner in, std::string_view key) {
    return in.accept('<') && (in.skipWhitespace(), in.accept(key)) && in.accept('=');
}

bool atIrGraph(Scanner in) {
    return in.accept("graph(") && (in.skipWhitespace(), in.accept("name="));
}

std::optional<std::string_view> takePrintableHeader(Scanner& in) {
    constexpr std::size_t longestName = 300;
    if (!in.at("graph ")) {
        return std::nullopt;
    }
    const std::size_t name = in.position() + std::string_view("graph").size();
    for (Scanner at(in.text(), name); !at.atLineEnd() && at.position() < name + longestName; at.advance()) {
        if (!at.at(" (") && !at.at(" {")) {
            continue;
        }
        Scanner first(in.text(), at.position() + 2);
        first.skipWhitespace();
        const std::string_view line = first.rest().substr(0, longestName);
        const bool isSure =
            at.peek(1) == '('
                ? (line.starts_with('%') && line.find('[') < line.find('\n')) || line.starts_with(") optional")
                : (line.starts_with('%') && line.find(" = ") < line.find('\n')) || line.starts_with("return %");
        if (isSure) {
            in.seek(at.position() + 1);
            return trimmed(at.since(name));
        }
    }
    return std::nullopt;
}

std::vector<Dump> findIrDumps(std::string_view text) {
    if (text.find("inputs=(") == notFound) {
        return findIrFragment(text);
    }
    std::vector<std::size_t> models = placesOf(text, "<", [](Scanner in) { return atIrHeader(in, "ir_version"); });
    std::vector<std::size_t> starts = placesOf(text, "graph(", atIrGraph);
    std::ranges::copy(models, std::back_inserter(starts));
    std::ranges::copy(placesOf(text, "<", [](Scanner in) { return atIrHeader(in, "opset_imports"); }),
                      std::back_inserter(starts));
    std::ranges::sort(starts);
    models.push_back(text.size());
    std::vector<Dump> dumps;
    for (const std::size_t start : starts) {
        if (dumps.empty() || start >= dumps.back().end) {
            const std::size_t end = endOfIrDump(text.substr(0, *std::ranges::upper_bound(models, start)), start);
            dumps.push_back({formatNamed(irFormatName), start, end, "ONNX model"});
        }
    }
    return dumps.empty() ? findIrFragment(text) : dumps;
}

std::vector<Dump> findPrintableDumps(std::string_view text) {
    // A graph's name may hold the word too.
    std::size_t headerEnd = 0;
    std::vector<std::size_t> starts = placesOf(text, "graph ", [&](Scanner in) {
        const bool isWord = in.position() == 0 || !CharSet::word("<")(text[in.position() - 1]);
        const bool isHeader = isWord && in.position() >= headerEnd && takePrintableHeader(in);
        headerEnd = isHeader ? in.position() : headerEnd;
        return isHeader;
    });
    starts.push_back(text.size());
    std::vector<Dump> dumps;
    std::size_t awaited = 0;
    for (std::size_t i = 0; i + 1 < starts.size(); ++i) {
        const std::size_t end = endOfPrintableGraph(text.substr(0, starts[i + 1]), starts[i]);
        if (awaited > 0 && trimmed(text.substr(dumps.back().end, starts[i] - dumps.back().end)).empty()) {
            dumps.back().end = end;
            --awaited;
        } else {
            dumps.push_back({formatNamed(printableFormatName), starts[i], end});
            awaited = 0;
        }
        awaited += placesOf(text.substr(starts[i], end - starts[i]), "<graph ", [](Scanner) { return true; }).size();
    }
    return dumps;
}

} // namespace graphloupe::onnx_format
