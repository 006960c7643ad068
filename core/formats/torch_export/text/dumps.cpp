#include "core/formats/torch_export/text/dumps.h"

#include "core/formats/torch_export/enumerators.h"
#include "core/formats/torch_export/text/statements.h"
#include "core/formats/torch_export/text/trailer.h"

#include <set>

namespace graphloupe::fx {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;
constexpr std::string_view forwardHeader = "def forward(";

std::string_view lineAt(std::string_view text, std::size_t offset) {
    return trimmed(text.substr(offset, lineEnd(text, offset) - offset));
}

/// The first character of the next line that has any, or the end of the text.
std::size_t nextLine(std::string_view text, std::size_t offset) {
    return std::min(text.find_first_not_of(" \t\n", lineEnd(text, offset)), text.size());
}

/// The same, going back from the line that `offset` is in.
std::size_t previousLine(std::string_view text, std::size_t offset) {
    const std::size_t last = text.substr(0, lineBegin(text, offset)).find_last_not_of(" \t\n");
    return last == nowhere ? nowhere : text.find_first_not_of(" \t", lineBegin(text, last));
}

/// A log may print a file's name before the class.
std::string_view classOnLine(std::string_view line) {
    const std::size_t word = line.find("class ");
    const std::size_t base = line.find("(torch.nn.Module):");
    return word != nowhere && base != nowhere && word + 6 < base ? line.substr(word + 6, base - word - 6) : "";
}

bool isReturn(std::string_view line) {
    return Scanner(line).atWord("return");
}

/// Whether only generated code has such a line: it frees values, or has FX's types.
bool isGenerated(std::string_view line) {
    if (line.ends_with(" = None") && line.find("; ") != nowhere && !line.starts_with('#')) {
        return true;
    }
    for (std::size_t colon = line.find(": "); colon != nowhere; colon = line.find(": ", colon + 1)) {
        Scanner in(line, colon + 2);
        in.accept('"');
        const std::string_view type = in.takeWhile(isWordChar);
        if (!line.starts_with('#') &&
            (type == "Sym" ? in.peek() == '(' : in.peek() == '[' && enumeratorAbbreviated(type))) {
            return true;
        }
    }
    return false;
}

bool isAssignment(std::string_view line) {
    Scanner in(line);
    return !in.takeWhile(isWordChar).empty() && (in.at(" = ") || (in.at(": ") && isGenerated(line)));
}

/// After its `return`, or where it is cut off, after its last statement.
std::size_t endOfForward(std::string_view text, std::size_t begin) {
    std::size_t end = lineEnd(text, begin);
    for (std::size_t at = nextLine(text, begin); at < text.size(); at = nextLine(text, at)) {
        const std::string_view line = lineAt(text, at);
        if (line.starts_with("def ") || !classOnLine(line).empty() || atTrailer(line)) {
            break;
        }
        if (isReturn(line)) {
            // It may have a line for each output.
            const bool goesOn = line.ends_with('(') || line.ends_with('[');
            std::size_t last = at;
            while (goesOn && last < text.size() && text[last] != ')' && text[last] != ']' &&
                   !text.substr(last).starts_with("def ")) {
                last = nextLine(text, last);
            }
            return lineEnd(text, last);
        }
        end = isAssignment(line) || line.starts_with("):") ? lineEnd(text, at) : end;
    }
    return end;
}

/// The `submod_1` of each `self.submod_1`, outside comments.
std::set<std::string> attributesReadIn(std::string_view text, const PrintedModule& module) {
    std::set<std::string> names;
    for (std::size_t at = module.begin; at < module.end; at = nextLine(text, at)) {
        const std::string_view line = lineAt(text, at);
        if (const std::size_t self = line.find("= self."); self != nowhere && !line.starts_with('#')) {
            names.emplace(Scanner(line, self + 7).takeWhile(isWordChar));
        }
    }
    return names;
}

std::size_t columnOf(std::string_view text, std::size_t offset) {
    return offset - lineBegin(text, offset);
}

/// Nothing unless a `forward` begins on that line, or on the next after a class.
std::optional<PrintedModule> moduleAt(std::string_view text, std::size_t offset) {
    const std::string_view name = classOnLine(lineAt(text, offset));
    const std::size_t begin = name.empty() ? offset : nextLine(text, offset);
    return text.substr(begin).starts_with(forwardHeader)
               ? std::optional(PrintedModule{std::string(name), begin, endOfForward(text, begin)})
               : std::nullopt;
}

/// Over `Graph signature:` and `Range constraints:`, in the forms of all versions.
std::size_t endOfTrailer(std::string_view text, std::size_t end) {
    std::size_t at = nextLine(text, end);
    if (!atTrailer(text.substr(at))) {
        return end;
    }
    for (; at < text.size(); at = nextLine(text, at)) {
        const std::string_view line = lineAt(text, at);
        if (line.starts_with("Range constraints:") || line.starts_with("Symbol to range:")) {
            return lineEnd(text, at);
        }
        if (line.starts_with(forwardHeader) || line.starts_with("ExportedProgram:")) {
            break;
        }
        end = lineEnd(text, at);
    }
    return end;
}

/// A log's `===== Forward graph 0 =====`, or a report's `## Exported program`, shortly before the dump.
std::string headingBefore(std::string_view text, std::size_t offset) {
    constexpr int mostLines = 3;
    for (int count = 0; count < mostLines && (offset = previousLine(text, offset)) != nowhere; ++count) {
        const std::string_view line = lineAt(text, offset);
        if (const std::size_t first = line.find_first_not_of("=# ");
            first != nowhere && (line.starts_with("==") || line.starts_with("## "))) {
            return std::string(line.substr(first, line.find_last_not_of("= ") + 1 - first));
        }
        if (isReturn(line)) {
            break;
        }
    }
    return {};
}

bool hasGeneratedLine(std::string_view text, const PrintedModule& module) {
    for (std::size_t at = module.begin; at < module.end; at = nextLine(text, at)) {
        if (isGenerated(lineAt(text, at))) {
            return true;
        }
    }
    return false;
}

void addCodeDumps(std::string_view text, std::vector<Dump>& dumps) {
    for (std::size_t at = text.find(forwardHeader); at != nowhere; at = text.find(forwardHeader, at)) {
        const std::size_t above = previousLine(text, at);
        const std::size_t begin = above != nowhere && !classOnLine(lineAt(text, above)).empty() ? above : at;
        const PrintedProgram program = findPrintedProgram(text, begin);
        if (!program.modules.empty() &&
            (program.modules[0].name == "GraphModule" || hasGeneratedLine(text, program.modules[0]))) {
            dumps.push_back({formatNamed(textFormatName), begin, program.end, headingBefore(text, begin)});
            at = program.end;
        } else {
            at = lineEnd(text, at);
        }
    }
}

void addNodeLineDumps(std::string_view text, std::vector<Dump>& dumps) {
    constexpr std::string_view sureSign = "users=";
    for (std::size_t sign = text.find(sureSign); sign != nowhere; sign = text.find(sureSign, sign)) {
        const std::size_t first = text.find_first_not_of(" \t", lineBegin(text, sign));
        sign = lineEnd(text, sign);
        if (!atNodeLine(text.substr(first))) {
            continue;
        }
        const std::size_t above = previousLine(text, first);
        const std::size_t header = above == nowhere ? nowhere : lineAt(text, above).rfind("graph(");
        const std::size_t begin = header == nowhere ? first : above + header;
        // A few other lines may have got in between.
        constexpr int mostStrays = 3;
        int strays = 0;
        for (std::size_t at = nextLine(text, first); at < text.size() && strays <= mostStrays;
             at = nextLine(text, at)) {
            const std::string_view line = lineAt(text, at);
            if (line.ends_with("graph():")) {
                break;
            }
            strays = atNodeLine(line) || isReturn(line) ? 0 : strays + 1;
            sign = strays == 0 ? lineEnd(text, at) : sign;
            if (isReturn(line)) {
                break;
            }
        }
        dumps.push_back({formatNamed(textFormatName), begin, sign, headingBefore(text, begin)});
    }
}

} // namespace

PrintedProgram findPrintedProgram(std::string_view text, std::size_t begin) {
    PrintedProgram program;
    // The modules around the last one, each with the attributes that it reads and whose class is still to come.
    std::vector<std::pair<std::size_t, std::set<std::string>>> open;
    for (std::size_t at = begin; const std::optional<PrintedModule> module = moduleAt(text, at);
         at = nextLine(text, module->end)) {
        if (!program.modules.empty()) {
            // Names tell whose it is, since the indentation may be lost.
            const auto parent = std::find_if(open.rbegin(), open.rend(),
                                             [&](auto& outer) { return outer.second.erase(module->name) > 0; });
            if (parent != open.rend()) {
                program.modules[parent->first].children[module->name] = program.modules.size();
                open.erase(parent.base(), open.end());
            } else if (module->name.empty() ||
                       columnOf(text, module->begin) <= columnOf(text, program.modules[0].begin)) {
                break;
            }
        }
        open.emplace_back(program.modules.size(), attributesReadIn(text, *module));
        program.modules.push_back(*module);
        program.trailerBegin = module->end;
    }
    program.end = program.modules.empty() ? begin : endOfTrailer(text, program.trailerBegin);
    return program;
}

std::size_t findFirstLine(std::string_view line) {
    return classOnLine(line).empty() ? std::min(findSign(line, forwardHeader), findSign(line, "graph():"))
                                     : line.find("class ");
}

std::vector<Dump> findDumps(std::string_view text) {
    std::vector<Dump> dumps;
    addCodeDumps(text, dumps);
    addNodeLineDumps(text, dumps);
    std::ranges::sort(dumps, {}, &Dump::begin);
    return dumps;
}

} // namespace graphloupe::fx
