#include "core/base/text.h"
#include "core/formats/torch_export/text/statements.h"

#include <algorithm>

namespace graphloupe::fx {
namespace {

using Shown = PythonExpression::Kind;

/// Arguments are printed with `str`, so a string has no quotes and is whatever nothing else can be.
class ArgumentParser {
public:
    explicit ArgumentParser(Scanner& in) : in_(in) {}

    PythonExpression argument() {
        const Scanner::Nesting nesting(in_);
        in_.skipSpaces();
        const std::size_t begin = in_.position();
        if (in_.accept('%')) {
            return nameExpression(std::string(in_.takeWhile(isWordChar)), begin);
        }
        if (in_.accept('[')) {
            return {.kind = Shown::List, .parts = items(']'), .offset = begin};
        }
        if (in_.accept('{')) {
            return {.kind = Shown::Dict, .parts = items('}'), .offset = begin};
        }
        if (in_.accept('(')) {
            std::vector<PythonExpression> parts = items(')');
            const std::string_view whole = in_.since(begin);
            const bool isComplex = parts.size() == 1 && whole.ends_with("j)");
            return isComplex ? parsePythonExpression(whole)
                             : PythonExpression{.kind = Shown::Tuple, .parts = std::move(parts)};
        }
        return word();
    }

    /// After the opening bracket. Those of a dict are its keys and items in turn.
    std::vector<PythonExpression> items(char closing) {
        std::vector<PythonExpression> parts;
        for (in_.skipSpaces(); !in_.accept(closing); in_.skipSpaces()) {
            if (closing == '}') {
                parts.push_back({.literal = Datum::ofString(
                                     std::string(in_.takeWhile([](char c) { return c != ':' && c != '\n'; })))});
                in_.expect(':');
            }
            parts.push_back(argument());
            if (!in_.accept(',') && in_.peek() != closing) {
                in_.failExpecting(fmt::format("',' or '{}'", closing));
            }
        }
        return parts;
    }

private:
    PythonExpression word() {
        const std::size_t begin = in_.position();
        // The commas of an einsum's equation have no space after them.
        for (int depth = 0; !in_.atLineEnd(); in_.advance()) {
            const char c = in_.peek();
            depth += int(c == '(' || c == '[' || c == '{') - int(c == ')' || c == ']' || c == '}');
            if (depth < 0 || (depth == 0 && (in_.at(", ") || in_.at(",)")))) {
                break;
            }
        }
        const std::string_view text = in_.since(begin);
        const bool isPython = text == "None" || text == "True" || text == "False" || text == "Ellipsis" ||
                              text.starts_with("torch.") || text.starts_with("slice(") ||
                              parseDouble(text.substr(0, text.size() - (text.ends_with('j') ? 1 : 0)));
        if (!isPython) {
            return {.literal = Datum::ofString(std::string(text)), .offset = begin};
        }
        Scanner part(in_.text(), begin, in_.position());
        return readPythonExpression(part);
    }

    Scanner& in_;
};

/// An equation such as `ij, jk -> ik` has been taken for several arguments.
void joinEquation(std::vector<PythonExpression>& arguments) {
    const auto isText = [&](std::size_t index) { return arguments[index].literal.is(Datum::Kind::String); };
    while (arguments.size() > 1 && isText(0) && isText(1)) {
        arguments[1].literal = Datum::ofString(arguments[0].literal.text() + ", " + arguments[1].literal.text());
        arguments.erase(arguments.begin());
    }
}

std::vector<PythonExpression> readArguments(Scanner& in, std::string_view target) {
    ArgumentParser parser(in);
    in.expect("(args = (");
    std::vector<PythonExpression> arguments = parser.items(')');
    if (target.find("einsum") != std::string_view::npos) {
        joinEquation(arguments);
    }
    if (in.accept(", kwargs = {")) {
        std::vector<PythonExpression> entries = parser.items('}');
        for (std::size_t index = 0; index < entries.size(); index += 2) {
            arguments.push_back({.kind = Shown::Keyword,
                                 .text = entries[index].literal.text(),
                                 .parts = {std::move(entries[index + 1])}});
        }
    }
    in.expect(')');
    return arguments;
}

void readNodeLine(Scanner& in, PrintedGraph& graph) {
    Statement statement{.begin = in.position()};
    in.expect('%');
    statement.name = in.takeWhile(isWordChar);
    const std::size_t sign = in.rest().substr(0, lineEnd(in.rest(), 0)).find("] = ");
    if (sign == std::string_view::npos) {
        in.failExpecting("': [num_users=1] = ' and a node");
    }
    const std::string_view declared = in.rest().substr(0, sign);
    if (const std::size_t quote = declared.find('"'); quote != std::string_view::npos) {
        statement.annotation = declared.substr(quote + 1, declared.rfind('"') - quote - 1);
    }
    in.advance(sign + 4);
    const std::string_view kind = in.takeWhile(isWordChar);
    in.expect("[target=");
    const std::size_t offset = in.position();
    const std::string target(in.takeUntil(CharSet("\n")));
    in.expect(']');
    if (kind == "placeholder") {
        const bool hasDefault = in.accept("(default=");
        statement.value = hasDefault ? ArgumentParser(in).argument() : PythonExpression();
        statement.end = in.position();
        graph.parameters.push_back({std::move(statement), hasDefault});
        return;
    }
    const bool isOfModule = kind == "get_attr" || kind == "call_module";
    if (!isOfModule && kind != "call_function" && kind != "call_method") {
        throw SyntaxError(fmt::format("FX has no node of the kind '{}'", printable(kind)), offset);
    }
    statement.value = nameExpression(isOfModule ? "self." + target : target, offset);
    if (kind != "get_attr") {
        std::vector<PythonExpression> arguments = readArguments(in, target);
        if (kind == "call_method" && !arguments.empty()) {
            statement.value = {.kind = Shown::Attribute, .text = target, .parts = {std::move(arguments[0])}};
            arguments.erase(arguments.begin());
        } else if (kind == "call_function") {
            // A literal, so that no value of the graph can hide the function's module.
            statement.value = {.literal = Datum::ofSymbol(target), .offset = offset};
        }
        statement.value = callExpression(std::move(statement.value), std::move(arguments));
    }
    statement.end = in.position();
    graph.statements.push_back(std::move(statement));
}

} // namespace

bool atNodeLine(std::string_view text) {
    Scanner in(text.substr(0, 2000));
    if (!in.accept('%') || in.takeWhile(isWordChar).empty() || !in.accept(" : ")) {
        return false;
    }
    const std::string_view declared = in.takeWhile([](char c) { return c != '=' && c != '\n'; });
    return declared.ends_with("[num_users") || declared.ends_with("[#users");
}

PrintedGraph parseNodeLines(std::string_view text, std::size_t begin, std::size_t end) {
    PrintedGraph graph{.begin = begin, .end = end};
    Scanner in(text, begin, end);
    if (in.at("graph(")) {
        in.takeLine();
    }
    for (in.skipWhitespace(); !in.atEnd() && !graph.result; in.skipWhitespace()) {
        const std::size_t lineStart = in.position();
        try {
            if (in.acceptWord("return")) {
                graph.result = readPythonExpression(in);
            } else if (in.peek() != '#') {
                readNodeLine(in, graph);
            }
        } catch (const SyntaxError& error) {
            graph.unread.emplace_back(error.what(), std::clamp(error.offset, lineStart, lineEnd(text, lineStart)));
        }
        in.seek(lineEnd(text, lineStart));
    }
    return graph;
}

} // namespace graphloupe::fx
