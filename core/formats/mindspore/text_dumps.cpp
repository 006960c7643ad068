#include "core/formats/mindspore/text_dumps.h"

#include "core/formats/mindspore/text_statement.h"

namespace graphloupe::mindspore {
namespace {

bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

bool opensDump(std::string_view line) {
    return isEntryHeader(line) || isFailureBanner(line) || line.starts_with("# [No.1] ") ||
           line.starts_with("# 1.This file shows the parsed IR");
}

bool leadsToGraph(std::string_view line) {
    return line.starts_with("subgraph attr:") || line.starts_with("subgraph instance: ") || line.starts_with("# [No.");
}

/// A statement that only MindSpore prints, for fragments without any header: `%0(x) = ` or `= Primitive::`.
bool isSureStatement(std::string_view line) {
    Scanner scanner(line);
    if (!scanner.accept('%') || scanner.takeWhile(isDigit).empty()) {
        return false;
    }
    if (scanner.accept('(')) {
        scanner.takeWhile([](char c) { return c != ')' && c != ' '; });
        return scanner.accept(") = ");
    }
    if (!scanner.accept(" = ")) {
        scanner.takeWhile([](char c) { return c != '='; });
        scanner.accept("= ");
    }
    return scanner.at("Primitive::") || scanner.at("PrimitivePy::") || scanner.at("FuncGraph::") ||
           scanner.at("PrimFunc_");
}

/// A shell prints `==> 03_validate_0012.ir <==` or `cat 03_validate_0012.ir` above a dump.
std::string fileNameIn(std::string_view line) {
    static constexpr CharSet isNameChar = CharSet::word(".-");
    for (Scanner scanner(line); !scanner.atEnd(); scanner.advance()) {
        const std::string_view word = scanner.takeWhile(isNameChar);
        if (word.ends_with(".ir") || word.ends_with(".dat")) {
            return std::string(word);
        }
    }
    return {};
}

class DumpFinder {
public:
    std::vector<Dump> find(std::string_view text) {
        for (Scanner scanner(text); scanner.skipWhitespace(), !scanner.atEnd();) {
            const std::size_t begin = scanner.position();
            const std::string_view line = scanner.takeLine();
            if (belongsToDump(line, begin)) {
                dumps_.back().end = scanner.position();
            }
            previousLine_ = line;
        }
        if (!hasContent_ && !dumps_.empty()) {
            dumps_.pop_back();
        }
        return std::move(dumps_);
    }

private:
    bool belongsToDump(std::string_view line, std::size_t offset) {
        const bool isHeader = isDatGraphHeader(line) || isIrGraphHeader(line);
        const bool isFragment = !inGraph_ && isSureStatement(line);
        if (dumps_.empty() ? opensDump(line) || leadsToGraph(line) || isHeader || isFragment
                           : hasContent_ && opensDump(line)) {
            dumps_.push_back({formatNamed("mindspore-ir"), offset, offset, fileNameIn(previousLine_)});
            hasContent_ = inGraph_ = false;
        }
        if (dumps_.empty()) {
            return false;
        }
        if (isEntryHeader(line) && dumps_.back().title.empty()) {
            dumps_.back().title = trimmed(line.substr(line.find('@') + 1));
        }
        if (isHeader || isFragment) {
            dumps_.back().format = isDatGraphHeader(line) ? formatNamed("mindspore-dat") : dumps_.back().format;
            hasContent_ = inGraph_ = true;
            return true;
        }
        if (!inGraph_) {
            hasContent_ = hasContent_ || line.starts_with("%para");
            return line.starts_with("%para") || leadsToGraph(line);
        }
        inGraph_ = !line.starts_with('}');
        return contains("%:#,)}", line.substr(0, 1)) || atReturn(Scanner(line));
    }

    std::vector<Dump> dumps_;
    std::string_view previousLine_;
    bool hasContent_ = false;
    bool inGraph_ = false;
};

std::vector<Dump> findDumps(std::string_view text) {
    return DumpFinder().find(text);
}

std::size_t findFirstLine(std::string_view line) {
    std::size_t first = std::string_view::npos;
    if (!contains(line, "#") && !contains(line, "graph ")) {
        return first;
    }
    for (const std::string_view sign :
         {"# IR entry", "#IR entry", "# [No.", "# 1.This file shows", "# The following shows the", "subgraph @",
          "subgraph attr:", "funcgraph fg_", "graph g_"}) {
        first = std::min(first, findSign(line, sign));
    }
    return first;
}

/// `%3 = `, `%3(x) = ` or `%3 : type = `, unlike an operand.
bool atDefinition(std::string_view rest) {
    Scanner scanner(rest);
    if (!scanner.accept('%') || scanner.takeWhile(isDigit).empty()) {
        return false;
    }
    if (scanner.accept('(')) {
        scanner.takeWhile([](char c) { return c != ')' && c != ' '; });
        return scanner.accept(") = ");
    }
    return scanner.at(" = ") || scanner.at(" : ");
}

bool startsLine(std::string_view line, std::string_view rest) {
    line = trimmed(line);
    const bool inComment = line.starts_with('#');
    if (rest.starts_with('#')) {
        const bool isDatTrailer = rest.starts_with("#(") || rest.starts_with("# fg_") || rest.starts_with("# g_") ||
                                  (rest.starts_with("#scope: ") && !rest.starts_with("#scope: ("));
        return !isDatTrailer && (inComment || !contains(line.substr(0, 8), "%para") || contains(line, "<"));
    }
    if (rest.starts_with("%para")) {
        const bool isListed = line.ends_with(',') || line.ends_with('#');
        return !isListed && (inComment || line.starts_with("%para") || line.ends_with('('));
    }
    if (rest.starts_with(": (") || rest.starts_with(":(")) {
        return !line.ends_with("scope") && !line.ends_with("Scope");
    }
    return atDefinition(rest) || atReturn(Scanner(rest)) || leadsToGraph(rest) || isIrGraphHeader(rest) ||
           isDatGraphHeader(rest) || rest.starts_with(", %para") || rest.starts_with(") {") ||
           (rest.starts_with('}') && !line.ends_with('{') && (inComment || !line.ends_with(':'))) || line == "}" ||
           line == "subgraph attr:" || rest.starts_with("Node counting") || rest.starts_with("Total number of");
}

} // namespace

bool isEntryHeader(std::string_view line) {
    return line.starts_with("# IR entry") || line.starts_with("#IR entry");
}

bool isDatGraphHeader(std::string_view line) {
    Scanner scanner(line);
    return (scanner.accept("funcgraph fg_") || scanner.accept("graph g_")) && !scanner.takeWhile(isDigit).empty() &&
           (scanner.peek() == '(' || scanner.peek() == '[');
}

bool isIrGraphHeader(std::string_view line) {
    return line.starts_with("subgraph @");
}

bool isFailureBanner(std::string_view line) {
    return line.starts_with("# The following shows the last analyze fail");
}

TextFormat textFormat() {
    return {findDumps, readTextDump, startsLine, findFirstLine};
}

} // namespace graphloupe::mindspore
