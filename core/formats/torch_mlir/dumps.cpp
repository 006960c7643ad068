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

/// Where the name begins, with its dialect and its quote, of which `word` is the first mention in the line.
std::size_t findOperationNamed(std::string_view line, std::string_view word) {
    std::size_t place = findSign(line, word);
    if (place == npos) {
        return npos;
    }
    for (const std::string_view before : {"builtin.", "util.", "\""}) {
        place -= line.substr(0, place).ends_with(before) ? before.size() : 0;
    }
    return place;
}

std::size_t findFirstLine(std::string_view line) {
    if (atModule(line) || atFunction(line) || atAlias(line)) {
        return 0;
    }
    if (line.find("IR Dump ") != npos) {
        return std::min({line.find("// -----// IR Dump "), line.find("// *** IR Dump "), line.find("*** IR Dump ")});
    }
    if (const std::size_t end = std::min(line.find(" = affine_"), line.find(" = loc(")); end != npos) {
        const std::size_t alias = line.rfind('#', end);
        return alias != npos && atAlias(line.substr(alias)) ? alias : npos;
    }
    if (line.find('{') == npos && !line.ends_with(',') && !line.ends_with('(')) {
        return npos;
    }
    for (const std::string_view sign : {"module {", "module @", "module attributes", "module\""}) {
        if (const std::size_t place = findOperationNamed(line, sign); place != npos && atModule(line.substr(place))) {
            return place;
        }
    }
    for (const std::string_view sign : {"func.func", "func @", "func p", "func\""}) {
        if (const std::size_t place = findOperationNamed(line, sign); place != npos && atFunction(line.substr(place))) {
            return place > 0 && (isLetter(line[place - 1]) || line[place - 1] == '.') ? npos : place;
        }
    }
    return npos;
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

/// The same after a function or a module has ended, where a compiler's debug output quotes single operations.
bool followsDefinition(std::string_view line) {
    if (atResults(line)) {
        return line.find('%', line.find('=')) == npos && line.find("<<") == npos;
    }
    const bool isDeclaration =
        atOperationName(line) &&
        (line.find(" @") != npos || line.starts_with("torch.nn_module") || line.starts_with("torch.global_slot"));
    return line == "}" || line.starts_with("} loc(") || line.starts_with("{-#") || atAlias(line) || atFunction(line) ||
           (isDeclaration && line.find("::") == npos && line.find("call @") == npos);
}

/// A line that closes a function or a module, without what a compiler has printed right after the brace.
std::string_view withoutChatter(std::string_view line) {
    const std::string_view rest = trimmed(line.substr(1));
    const bool goesOn = rest.starts_with("loc(") || rest.starts_with(')') || rest.starts_with('}') ||
                        rest.starts_with("{-#") || rest.starts_with(": ") || atFunction(rest) || atModule(rest);
    return goesOn ? line : line.substr(0, 1);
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
        if (open_ && depth_ == 1 && inDefinition_ && line.starts_with('}')) {
            const std::string_view closing = withoutChatter(line);
            extend(closing, begin);
            hasEnded_ = depth_ == 0;
            inDefinition_ = !hasEnded_;
            open_ = closing.size() < line.size() && !trimmed(line.substr(1)).starts_with("//") ? nullptr : open_;
        } else if (open_ && (depth_ > 0 || (hasEnded_ ? followsDefinition(line) : continuesDump(line)))) {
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
        inDefinition_ = hasEnded_ = false;
    }

    void extend(std::string_view line, std::size_t begin) {
        if (!fragments_.empty() && open_ == &fragments_.back() && atFunction(line)) {
            dumps_.push_back(std::move(*open_));
            fragments_.pop_back();
            open_ = &dumps_.back();
        }
        if (depth_ == 0 && (atFunction(line) || atModule(line))) {
            inDefinition_ = true;
        } else if (depth_ == 0 && (atAlias(line) || atResults(line) || atOperationName(line))) {
            inDefinition_ = false;
        }
        hasEnded_ = hasEnded_ && !atFunction(line) && !atResults(line);
        depth_ = std::max(0, depth_ + braceBalance(line));
        open_->end = begin + line.size();
    }

    std::vector<Dump> dumps_;
    std::vector<Dump> fragments_;
    Dump* open_ = nullptr;
    int depth_ = 0;
    /// Whether a function or a module is open, and whether one has just been closed.
    bool inDefinition_ = false;
    bool hasEnded_ = false;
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
    return {mlir::findDumps, mlir::readDump, mlir::startsLine, mlir::findFirstLine};
}

} // namespace graphloupe
