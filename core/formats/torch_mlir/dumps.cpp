#include "core/formats/torch_mlir/parser.h"
#include "core/formats/torch_mlir/torch_mlir.h"

#include <algorithm>

namespace graphloupe {
namespace mlir {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// `After Canonicalizer (canonicalize)`, from a line that announces a dump.
std::optional<std::string> dumpTitle(std::string_view line) {
    constexpr std::string_view announcement = "IR Dump ";
    const std::size_t found =
        line.starts_with("//") || line.starts_with("***") ? line.substr(0, 32).find(announcement) : npos;
    if (found == npos) {
        return std::nullopt;
    }
    line.remove_prefix(found + announcement.size());
    return std::string(trimmed(line.substr(0, std::min(line.find("//-"), line.find("***")))));
}

/// Where a module or a function begins in a line, perhaps after a program's own words.
std::size_t findOpening(std::string_view line) {
    if (atModule(line) || (atFunction(line) && line.find('(') != npos)) {
        return 0;
    }
    if (!line.ends_with('{') || line.starts_with("//") || line.starts_with('#')) {
        return npos;
    }
    const std::size_t found = std::min(line.find("module "), line.find("func.func "));
    if (found == npos || found == 0 || isIdentifierChar(line[found - 1])) {
        return npos;
    }
    return atModule(line.substr(found)) || atFunction(line.substr(found)) ? found : npos;
}

bool isTorchStatement(std::string_view line) {
    return atResults(line) && (line.find("= torch.") != npos || line.find("= \"torch.") != npos) &&
           (line.find("!torch.") != npos || line.find("torch.constant.") != npos);
}

/// Whether a line outside all braces still belongs to the dump.
bool continuesDump(std::string_view line) {
    static constexpr CharSet startsContinuation("%!})^{");
    if (startsContinuation(line[0]) || line.starts_with("->") || line.starts_with("attributes ") || atAlias(line) ||
        atFunction(line) || line.starts_with("return %") || line == "return") {
        return true;
    }
    return atOperationName(line) && line.find_first_of("@%{") != npos && line.find("::") == npos;
}

/// How many more braces the line opens than it closes.
int braceBalance(std::string_view line) {
    static constexpr CharSet matters("{}\"/");
    int balance = 0;
    for (Scanner in(line); in.takeWhile([](char c) { return !matters(c); }), !in.atEnd() && !in.at("//");
         in.advance()) {
        balance += in.peek() == '{' ? 1 : in.peek() == '}' ? -1 : 0;
        if (in.peek() == '"') {
            std::size_t closing = line.find('"', in.position() + 1);
            while (closing != npos && line[closing - 1] == '\\' && line[closing - 2] != '\\') {
                closing = line.find('"', closing + 1);
            }
            in.seek(closing);
        }
    }
    return balance;
}

class DumpFinder {
public:
    std::vector<Dump> find(std::string_view text) {
        for (Scanner in(text); in.skipWhitespace(), !in.atEnd();) {
            const std::size_t begin = in.position();
            takeLine(trimmed(in.takeLine()), begin);
        }
        // Loose statements next to whole dumps are quotations in error messages.
        return dumps_.empty() ? std::move(fragments_) : std::move(dumps_);
    }

private:
    void takeLine(std::string_view line, std::size_t begin) {
        if (std::optional<std::string> title = dumpTitle(line)) {
            title_ = std::move(*title);
            open_ = nullptr;
            return;
        }
        if (line.starts_with("//")) {
            return;
        }
        if (open_ && (depth_ > 0 || continuesDump(line))) {
            extend(line, begin);
        } else if (const std::size_t opening = findOpening(line); opening != npos) {
            open(dumps_, begin + opening);
            extend(line.substr(opening), begin + opening);
        } else if (isTorchStatement(line)) {
            open(fragments_, begin);
            extend(line, begin);
        } else {
            open_ = nullptr;
            const bool isDeclaration = atAlias(line) || (atOperationName(line) && line.find(" @") != npos);
            preamble_ = isDeclaration ? std::min(preamble_, begin) : npos;
        }
    }

    void open(std::vector<Dump>& list, std::size_t begin) {
        list.push_back(
            {formatNamed("torch-mlir"), std::min(std::exchange(preamble_, npos), begin), 0, std::exchange(title_, {})});
        open_ = &list.back();
        depth_ = 0;
    }

    void extend(std::string_view line, std::size_t begin) {
        if (!fragments_.empty() && open_ == &fragments_.back() && atFunction(line)) {
            dumps_.push_back(std::move(*open_));
            fragments_.pop_back();
            open_ = &dumps_.back();
        }
        depth_ = std::max(0, depth_ + braceBalance(line));
        open_->end = begin + line.size();
    }

    std::vector<Dump> dumps_;
    std::vector<Dump> fragments_;
    Dump* open_ = nullptr;
    int depth_ = 0;
    std::string title_;
    /// Where the aliases and globals begin that would belong to a dump which began now.
    std::size_t preamble_ = npos;
};

std::vector<Dump> findDumps(std::string_view text) {
    return DumpFinder().find(text);
}

bool beginsStatement(std::string_view line, std::string_view rest) {
    if (rest.starts_with("//")) {
        return !rest.starts_with("//----- //") && !line.ends_with("//-----");
    }
    if (line.ends_with("//----- //") || line == "#-}" || (line.ends_with(" ***") && line.starts_with("***"))) {
        return true;
    }
    if (line.ends_with('=') || line.ends_with(',') || line.ends_with("for") || line.ends_with("torch.operator")) {
        return false;
    }
    if (atOperationName(rest)) {
        return !line.starts_with("//") || atFunction(rest) || atModule(rest);
    }
    if (line == "}" && isWordChar(rest[0]) && !atModule(rest)) {
        // Page text, unless the operation goes on: `} else {`.
        return !rest.starts_with("loc(") && rest.substr(0, 12).find(" {") == npos;
    }
    return atResults(rest) || atModule(rest) || atFunction(rest) || atAlias(rest) || rest[0] == '}' || rest[0] == '^' ||
           rest.starts_with("{-#") || rest.starts_with("#-}") || rest.starts_with("*** IR");
}

bool startsLine(std::string_view line, std::string_view rest) {
    return beginsStatement(line, rest) && !endsInsideString(line);
}

} // namespace
} // namespace mlir

TextFormat torchMlirFormat() {
    return {mlir::findDumps, mlir::readDump, mlir::startsLine};
}

} // namespace graphloupe
